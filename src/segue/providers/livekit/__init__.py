"""Speech vendors, through LiveKit's plugins. Only `loading` may be imported without them."""
