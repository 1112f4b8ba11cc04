"""The OpenAI Realtime protocol over WebSocket, with Foundry's handoff events."""
