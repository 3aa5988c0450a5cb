// In one row, since the driver is slow to read many.
UNWIND $ids AS id
MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
WHERE m.namespace = $namespace
RETURN collect({
  memory: m {
    .*,
    valid_from: toString(m.valid_from),
    valid_to: toString(m.valid_to),
    expires_at: toString(m.expires_at),
    last_observed_at: toString(m.last_observed_at),
    occurs_at: toString(m.occurs_at),
    occurs_until: toString(m.occurs_until),
    reviewed_at: toString(m.reviewed_at),
    last_used_at: toString(m.last_used_at),
    helped_at: toString(m.helped_at),
    boosted_at: toString(m.boosted_at),
    connected_at: toString(m.connected_at),
    due_at: toString(m.due_at),
    leaves_at: toString(m.leaves_at)
  },
  retired_by: head([(m)-[:RETIRED_BY]->(successor) | successor.id]),
  disputed_by: [(m)-[:CONTRADICTS]-(rival) | rival.id],
  abstraction_id: head([(m)<-[:ABSTRACTS]-(parent) WHERE parent.state <> 'retired' | parent.id])
}) AS views
