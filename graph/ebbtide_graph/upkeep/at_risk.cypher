RETURN EXISTS {
  MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, state)
  WHERE m.namespace = $namespace AND m.state IN ['suppressed', 'archived']
} OR EXISTS {
  MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, leaves_at)
  WHERE m.namespace = $namespace AND m.leaves_at IS NOT NULL
} AS found
