"""A write: its candidates, the verdicts on them, and its place in time."""
