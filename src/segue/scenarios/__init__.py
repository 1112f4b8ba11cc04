"""Scenarios, which are flow tests as data: reading them, and making them from stored calls."""
