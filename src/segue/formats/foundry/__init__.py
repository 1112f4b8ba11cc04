"""Microsoft Foundry's agent definitions."""
