// In order of shape, so that a run rewrites each abstraction as seldom as it can.
MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, provisional, placing, sequence)
WHERE m.namespace = $namespace AND m.provisional = true AND m.placing IN $placings
  AND m.sequence >= 0 AND m.state = 'active' AND m.kind <> 'abstraction'
  AND (m.shape > $shape OR m.shape = $shape AND m.sequence > $sequence)
RETURN m.id AS id ORDER BY m.shape, m.sequence LIMIT $limit
