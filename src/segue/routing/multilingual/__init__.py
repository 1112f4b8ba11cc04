"""Routing in languages other than English, where the English word rules do not apply."""
