"""Kills the service and Neo4j under load, and holds the graph against what clients were told."""
