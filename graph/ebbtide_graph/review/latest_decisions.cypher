UNWIND $actions AS action
CALL (action) {
  MATCH (event:Event) USING INDEX SEEK event:Event(namespace, action, sequence)
  WHERE event.namespace = $namespace AND event.action = action AND event.sequence > $after
    AND event.confidence IS NOT NULL AND event.evidence_id IS NOT NULL
  RETURN event ORDER BY event.namespace DESC, event.action DESC, event.sequence DESC LIMIT $limit
}
ORDER BY event.sequence
RETURN event {.sequence, .action, .memory_id, .evidence_id, .confidence} AS decision
