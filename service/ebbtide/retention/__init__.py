"""Fading, and the jobs that act on it."""
