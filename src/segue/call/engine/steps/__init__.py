"""Step lists, which server tools and hooks are made of."""
