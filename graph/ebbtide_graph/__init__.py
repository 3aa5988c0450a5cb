"""All that knows Neo4j: records, statements, the store and the private server."""
