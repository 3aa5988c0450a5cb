"""What an operator asks of the graph: keys, erasure, transfer, checks and re-embedding."""
