"""Twilio: its signatures, the messages of its Media Streams, and its Calls API."""
