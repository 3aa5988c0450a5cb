// The events of these memories, and those of others that name them. An edge that was dropped since
// is known only to its event, so every event is looked at.
MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, sequence)
WHERE m.namespace = $namespace AND m.sequence >= 0
MATCH (m)<-[:CHANGED]-(event)
WHERE m.id IN $ids OR event.evidence_id IN $ids
  OR ((event.undo_json CONTAINS '"RETIRED_BY"' OR event.undo_json CONTAINS '"ABSTRACTS"')
    AND any(part IN split(event.undo_json, '"') WHERE part IN $ids))
RETURN event {.*, at: toString(event.at)} AS event
