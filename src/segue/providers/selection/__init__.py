"""Chooses the model or voice that serves a name."""
