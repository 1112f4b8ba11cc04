"""What follows a call: its analysis, and what is remembered for the caller's next one."""
