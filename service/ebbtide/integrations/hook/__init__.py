"""The hook for Claude Code: a brief when a session starts, and its transcript when it ends."""
