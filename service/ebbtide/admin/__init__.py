"""What an operator does: erasure, export, import and re-embedding."""
