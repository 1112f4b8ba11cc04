"""One call's streams to speech services, which are opened again if they drop."""
