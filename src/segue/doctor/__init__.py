"""Tries each configured provider as a call would, and says what is wrong with any that fails."""
