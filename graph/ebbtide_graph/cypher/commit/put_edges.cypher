// No edge can cross namespaces, whatever ids are given.
UNWIND $rows AS row
MATCH (start:Memory {id: row.start}) USING INDEX start:Memory(id)
MATCH (end:Memory {id: row.end}) USING INDEX end:Memory(id)
WHERE start.namespace = $namespace AND end.namespace = $namespace
MERGE (start)-[edge:$(row.type) {kind: row.properties.kind}]->(end)
SET edge = row.properties, edge.namespace = $namespace
