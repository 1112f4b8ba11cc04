"""Microsoft Foundry's API, under /api/projects."""
