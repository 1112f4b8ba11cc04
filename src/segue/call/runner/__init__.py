"""All of a call's asyncio: it feeds the engine its inputs and performs its effects."""
