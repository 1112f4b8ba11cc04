"""One serving process: its event loop, its port and its certificate."""
