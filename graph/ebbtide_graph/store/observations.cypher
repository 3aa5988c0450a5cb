UNWIND $ids AS id
MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
WHERE m.namespace = $namespace
MATCH (m)<-[:SUPPORTS]-(o)
ORDER BY o.observed_at, o.sequence SKIP $skip LIMIT $limit
RETURN o {.*, observed_at: toString(o.observed_at), recorded_at: toString(o.recorded_at)} AS observation
