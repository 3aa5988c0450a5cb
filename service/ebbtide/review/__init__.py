"""Shows what became of beliefs, and takes callers' answers to the judge."""
