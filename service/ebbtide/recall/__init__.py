"""A question: its candidates and their ranking."""
