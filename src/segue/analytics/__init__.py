"""What the stored logs tell: a call's timeline, the list of calls, and the funnel."""
