"""Reads typed values, and the short answers around them, from a caller's words."""
