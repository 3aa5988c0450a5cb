// The memories at which weak associations start: worn by disuse, or under a raised threshold.
LET ids = COLLECT {
  CALL () {
    MATCH (m)-[edge:ASSOCIATED]->() USING INDEX SEEK edge:ASSOCIATED(namespace, prune_at)
    WHERE edge.namespace = $namespace AND edge.prune_at <= $now
    RETURN m
    UNION
    MATCH (m)-[edge:ASSOCIATED]->() USING INDEX SEEK edge:ASSOCIATED(namespace, strength)
    WHERE edge.namespace = $namespace AND edge.strength < $threshold
    RETURN m
  }
  RETURN m.id SKIP $skip LIMIT $limit
}
RETURN ids, head(COLLECT {
  MATCH ()-[edge:ASSOCIATED]->() USING INDEX SEEK edge:ASSOCIATED(namespace, prune_at)
  WHERE edge.namespace = $namespace AND edge.prune_at > $now
  RETURN toString(edge.prune_at) ORDER BY edge.namespace, edge.prune_at LIMIT 1
}) AS next_due_at
