"""Phone calls, over Twilio's webhooks and bidirectional Media Streams."""
