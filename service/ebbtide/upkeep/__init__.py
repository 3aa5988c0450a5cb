"""The self-assessment loop: it measures, plans, runs jobs, checks them and can undo them."""
