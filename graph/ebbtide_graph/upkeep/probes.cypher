// Each probe is a query, its subject, and the memory that should answer it.
LET helpful = COLLECT {
  MATCH (recall:Recall) USING INDEX SEEK recall:Recall(namespace, at)
  WHERE recall.namespace = $namespace AND recall.at IS NOT NULL
  ORDER BY recall.namespace DESC, recall.at DESC LIMIT $reach
  WITH recall WHERE NOT recall.filtered AND size(recall.helpful_ids) > 0
  MATCH (m:Memory {id: recall.helpful_ids[0]})
  WHERE m.state IN ['active', 'compressed'] AND NOT m.forgotten AND m.trust >= 0.5
  RETURN {query: recall.query, subject: recall.subject, memory_id: m.id} LIMIT $limit
}
LET important = COLLECT {
  MATCH (m:Memory {namespace: $namespace, state: 'active'}) USING INDEX SEEK m:Memory(namespace, state)
  LIMIT $reach
  WITH m WHERE (m.pinned OR m.importance >= $importance) AND NOT m.forgotten AND m.trust >= 0.5
    AND m.kind <> 'abstraction'
  RETURN {query: left(m.text, 300), subject: m.subject, memory_id: m.id}
  ORDER BY m.importance DESC LIMIT $limit
}
RETURN helpful + important AS probes
