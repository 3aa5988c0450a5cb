"""A Model Context Protocol server."""
