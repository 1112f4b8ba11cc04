"""What Segue knows of each language. Each has one file in `data`, named by its ISO 639-1 code."""
