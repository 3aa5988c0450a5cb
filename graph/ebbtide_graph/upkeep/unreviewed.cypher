RETURN COUNT {
  MATCH (recall:Recall) USING INDEX SEEK recall:Recall(namespace, at)
  WHERE recall.namespace = $namespace AND recall.at > $recalls_after AND NOT recall.filtered
  RETURN 1 LIMIT $limit
} + COUNT {
  MATCH (event:Event) USING INDEX SEEK event:Event(namespace, action, sequence)
  WHERE event.namespace = $namespace AND event.action = 'restore' AND event.sequence > $events_after
  RETURN 1 LIMIT $limit
} AS count
