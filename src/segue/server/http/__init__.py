"""What every route shares: authentication, limits on the body, and dependencies."""
