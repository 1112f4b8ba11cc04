"""The model's tool calls, each run by the client, the server or a delegate."""
