// For each shape: its abstractions, and some established memories that none has taken.
UNWIND $shapes AS shape
RETURN shape, COLLECT {
  MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, shape, state, kind)
  WHERE m.namespace = $namespace AND m.shape = shape AND m.state IN ['active', 'compressed']
    AND m.kind = 'abstraction'
  RETURN m.id LIMIT $limit
} AS abstraction_ids, COLLECT {
  MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, shape, state, kind)
  WHERE m.namespace = $namespace AND m.shape = shape AND m.state = 'active'
    AND m.kind IN ['judged', 'unjudged']
  LIMIT 20 * $limit
  FILTER NOT (m.provisional OR m.pinned OR m.spared OR m.set_apart OR m.key IS NOT NULL)
  RETURN m.id LIMIT $limit
} AS loose_ids
