class PrivateNeo4jError(Exception):
    """The private Neo4j cannot start. The message names the cause, for a person to read."""
