"""Takes reasoning and written-out tool calls from a reply, as it streams."""
