"""Talqing's agents and tools."""
