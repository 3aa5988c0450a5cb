"""Long-term memory for AI agents that looks after itself."""
