"""Adapters for OpenAI-compatible services."""
