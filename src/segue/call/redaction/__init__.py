"""Keeps card numbers and named fields out of what is stored about a call."""
