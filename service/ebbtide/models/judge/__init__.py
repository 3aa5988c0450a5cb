"""Tells a repeat from a correction from a second fact."""
