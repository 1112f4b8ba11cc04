"""Timeouts, error messages and fallback around any provider."""
