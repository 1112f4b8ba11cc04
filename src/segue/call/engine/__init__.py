"""Makes every decision of a call, with no I/O, asyncio or clock. `engine.py` has the theory."""
