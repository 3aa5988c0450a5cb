"""Other memory systems, each run in an environment of its own, offline and with no LLM."""
