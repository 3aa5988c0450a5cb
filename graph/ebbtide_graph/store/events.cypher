UNWIND $ids AS id
MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
WHERE m.namespace = $namespace
MATCH (m)<-[:CHANGED]-(event)
ORDER BY event.sequence SKIP $skip LIMIT $limit
RETURN event {.*, at: toString(event.at)} AS event
