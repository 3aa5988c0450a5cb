RETURN COLLECT {
  MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, provisional, placing, sequence)
  WHERE m.namespace = $namespace AND m.provisional = true AND m.placing IN $placings
    AND m.sequence >= 0 AND (m.placing <> 'cluster' OR m.observation_count >= $least)
  RETURN m.id SKIP $skip LIMIT $limit
} AS ids, null AS next_due_at
