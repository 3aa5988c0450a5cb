// Those whose time has come, then those last held against other thresholds.
LET ids = COLLECT {
  CALL () {
    MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, due_at)
    WHERE m.namespace = $namespace AND m.due_at <= $now
    RETURN m
    UNION
    MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, cascade_stamp)
    WHERE m.namespace = $namespace AND m.cascade_stamp < $stamp
    RETURN m
    UNION
    MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, cascade_stamp)
    WHERE m.namespace = $namespace AND m.cascade_stamp > $stamp
    RETURN m
  }
  RETURN m.id SKIP $skip LIMIT $limit
}
RETURN ids, head(COLLECT {
  MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, due_at)
  WHERE m.namespace = $namespace AND m.due_at > $now
  RETURN toString(m.due_at) ORDER BY m.namespace, m.due_at LIMIT 1
}) AS next_due_at
