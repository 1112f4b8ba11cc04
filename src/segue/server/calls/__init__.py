"""The calls that run on this worker: admitting, starting, limiting and draining them."""
