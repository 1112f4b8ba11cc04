"""The connections that carry a live call. Each one is a `Client` of the call's runner."""
