"""The HTTP API of text chats."""
