"""The face of a video agent: the protocol that any avatar follows, and the embedded one."""
