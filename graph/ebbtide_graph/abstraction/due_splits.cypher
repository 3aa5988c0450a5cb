RETURN COLLECT {
  CALL () {
    MATCH (m:Abstraction) USING INDEX SEEK m:Abstraction(namespace, state, trust)
    WHERE m.namespace = $namespace AND m.state = 'active' AND m.trust < $least_trust
    RETURN m
    UNION
    MATCH (m:Abstraction) USING INDEX SEEK m:Abstraction(namespace, state, cohesion)
    WHERE m.namespace = $namespace AND m.state = 'active' AND m.cohesion < $least_cohesion
    RETURN m
  }
  FILTER NOT (m.pinned OR m.spared)
  RETURN m.id SKIP $skip LIMIT $limit
} AS ids, null AS next_due_at
