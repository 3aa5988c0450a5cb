RETURN EXISTS {
  MATCH (m:Memory) WHERE m.namespace = $namespace AND m.state IN ['suppressed', 'archived']
} OR EXISTS {
  MATCH (m:Memory) WHERE m.namespace = $namespace AND m.leaves_at IS NOT NULL
} AS found
