"""Pure functions from a call's state and stage to what a model is sent."""
