"""Changes of belief, and their history: merges, retirements, feedback and corrections."""
