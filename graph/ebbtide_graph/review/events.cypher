UNWIND $actions AS action
CALL (action) {
  MATCH (event:Event) USING INDEX SEEK event:Event(namespace, action, sequence)
  WHERE event.namespace = $namespace AND event.action = action
    AND event.sequence > $after AND event.sequence <= $up_to
    AND ($since IS NULL OR event.at >= $since)
    AND ($until IS NULL OR event.at < $until)
    AND ($min_confidence IS NULL OR event.confidence >= $min_confidence)
    AND ($max_confidence IS NULL OR event.confidence <= $max_confidence)
    AND ($subject IS NULL OR EXISTS { (event)-[:CHANGED]->(m) WHERE m.subject = $subject })
  RETURN event ORDER BY event.namespace, event.action, event.sequence LIMIT $limit
}
ORDER BY event.sequence LIMIT $limit
RETURN event {.*, at: toString(event.at)} AS event
