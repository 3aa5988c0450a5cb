// No edge can cross namespaces, whatever ids are given.
UNWIND $rows AS row
LET values = row.properties
MATCH (start:Memory {id: row.start}) USING INDEX SEEK start:Memory(id)
MATCH (end:Memory {id: row.end}) USING INDEX SEEK end:Memory(id)
WHERE start.namespace = $namespace AND end.namespace = $namespace
// A MERGE on a type that is a parameter may read every edge of that type.
LET old = head([(start)-[each]->(end) WHERE type(each) = row.type AND each.kind = values.kind | each])
CALL (start, end, row, old) {
  WHEN old IS NULL THEN CREATE (start)-[edge:$(row.type)]->(end) RETURN edge
  ELSE RETURN old AS edge
}
SET edge = values {
  .*, namespace: $namespace, at: datetime(values.at), prune_at: datetime(values.prune_at)
}, start.revision = $revision
