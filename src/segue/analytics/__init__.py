"""Reports made from the stored logs: a call's timeline, the list of calls, and the funnel."""
