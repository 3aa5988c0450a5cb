// A belief that was retracted has no pointer, so its reason is in its events.
MATCH (m:Memory {id: $id}) USING INDEX SEEK m:Memory(id)
WHERE m.namespace = $namespace
RETURN coalesce(
  head([(m)-[pointer:RETIRED_BY]->() | pointer.reason]),
  head(COLLECT {
    MATCH (m)<-[:CHANGED]-(event {action: 'retire'})
    RETURN event.reason ORDER BY event.sequence DESC
  }),
  ''
) AS reason
