// The first SET takes the lock, so the time is read after any rival has committed.
MATCH (earlier:Memory {id: $earlier_id}) USING INDEX SEEK earlier:Memory(id)
UNWIND [(earlier)-[each:REFERRED]->(later) WHERE later.id = $later_id | each] AS edge
SET edge.lock = true
REMOVE edge.lock
WITH edge WHERE edge.kind = 'waiting' AND edge.at <= $now
SET edge.at = $until
RETURN true AS is_taken
