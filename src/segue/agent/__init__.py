"""The agent model that every format translates into, its validation and its templates."""
