// No edge can cross namespaces, whatever ids are given.
UNWIND $rows AS row
LET values = row.properties
MATCH (start:Memory {id: row.start}) USING INDEX SEEK start:Memory(id)
MATCH (end:Memory {id: row.end}) USING INDEX SEEK end:Memory(id)
WHERE start.namespace = $namespace AND end.namespace = $namespace
MERGE (start)-[edge:$(row.type) {kind: values.kind}]->(end)
SET edge = values {.*, at: datetime(values.at), prune_at: datetime(values.prune_at)},
  edge.namespace = $namespace, start.revision = $revision
