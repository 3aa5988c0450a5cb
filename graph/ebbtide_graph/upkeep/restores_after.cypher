MATCH (event:Event) USING INDEX SEEK event:Event(namespace, action, sequence)
WHERE event.namespace = $namespace AND event.action = 'restore' AND event.sequence > $after
ORDER BY event.namespace, event.action, event.sequence LIMIT $limit
RETURN event {.*, at: toString(event.at)} AS event
