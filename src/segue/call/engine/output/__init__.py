"""The agent's side of a call: a plan becomes a draft, and a draft a response."""
