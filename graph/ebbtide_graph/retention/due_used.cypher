RETURN COLLECT {
  MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, unscored_uses)
  WHERE m.namespace = $namespace AND m.unscored_uses > [0.0]
    AND (NOT $unconnected OR m.connected_at IS NULL OR m.connected_at < m.last_used_at)
  RETURN m.id SKIP $skip LIMIT $limit
} AS ids, null AS next_due_at
