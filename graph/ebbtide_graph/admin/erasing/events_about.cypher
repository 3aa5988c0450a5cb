// The events of these memories, and those of others that name them: as evidence, or at the end of
// an edge, which may have been dropped since.
UNWIND $ids AS id
CALL (id) {
  MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
  MATCH (m)<-[:CHANGED]-(event)
  RETURN event
  UNION ALL
  MATCH (event:Event {evidence_id: id}) USING INDEX SEEK event:Event(evidence_id)
  RETURN event
  UNION ALL
  CALL db.index.fulltext.queryNodes('event_also_named', id) YIELD node AS event
  RETURN event
}
WITH DISTINCT event
WHERE event.namespace = $namespace
RETURN event {.*, at: toString(event.at)} AS event
