"""Notifies the operator's server of transfers and of ended calls."""
