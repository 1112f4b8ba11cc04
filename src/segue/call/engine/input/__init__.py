"""The caller's side of a call: endpointing, barge-in and the keypad."""
