"""Handoffs: the router's decision, and the transaction that carries one out."""
