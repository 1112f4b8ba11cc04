"""Collects a stage's typed fields: the server asks, checks and reads back, and a model helps."""
