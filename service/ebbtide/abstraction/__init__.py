"""Groups memories that say one thing, and keeps an abstraction for each group."""
