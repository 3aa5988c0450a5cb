"""Whole namespaces, to and from JSON Lines."""
