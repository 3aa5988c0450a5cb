UNWIND $placings AS placing
CALL (placing) {
  MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, provisional, placing, sequence)
  WHERE m.namespace = $namespace AND m.provisional = true AND m.placing = placing
    AND m.sequence > $sequence
  RETURN m ORDER BY m.namespace, m.provisional, m.placing, m.sequence LIMIT $limit
}
RETURN m.id AS id ORDER BY m.sequence LIMIT $limit
