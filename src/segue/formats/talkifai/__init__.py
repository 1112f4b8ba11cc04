"""TalkifAI's agents and subagents."""
