"""Stubs generated from proto/ebbtide/v1 by scripts/generate_stubs."""
