"""Phone calls, whichever carrier brings them. Each carrier has a folder beside this one."""
