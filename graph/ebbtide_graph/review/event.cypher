MATCH (event:Event {id: $id}) USING INDEX SEEK event:Event(id)
WHERE event.namespace = $namespace
RETURN event {.*, at: toString(event.at)} AS event
