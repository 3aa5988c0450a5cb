"""The self-assessment loop and its jobs."""
