"""Values such as money, times and codes: finding them in text, and saying them in words."""
