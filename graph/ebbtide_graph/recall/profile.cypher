// The beliefs that a profile chooses from, in the order in which each of its parts wants them.
MATCH (m:Memory {namespace: $namespace, state: 'active'}) USING INDEX SEEK m:Memory(namespace, state)
WHERE ($subject IS NULL OR m.subject = $subject) AND NOT m.forgotten AND NOT m.stale
  AND (m.expires_at IS NULL OR m.expires_at > $now)
  AND (size($conditions) = 0 OR EXISTS { MATCH (m)<-[:SUPPORTS]-(o) WHERE /* o meets $conditions */ })
LET part = CASE
  WHEN m.pinned OR m.importance > 0.5 THEN 'important'
  WHEN m.kind = 'piece' THEN null
  WHEN m.reading CONTAINS '"tasks"' THEN 'tasks'
  WHEN m.occurs_until > $now AND m.occurs_at > m.valid_from THEN 'coming'
  // A plan for a day that has passed is no lasting fact.
  WHEN m.valid_from < m.occurs_at AND m.occurs_until <= $now THEN null
  WHEN m.kind = 'abstraction' OR m.key IS NOT NULL OR m.reading IS NULL
    OR m.reading CONTAINS '"state"' OR m.reading CONTAINS '"foreign"' THEN 'lasting'
END
FILTER part IS NOT NULL
ORDER BY CASE part WHEN 'coming' THEN m.occurs_at END, m.pinned DESC, m.importance DESC,
  m.trust DESC, m.observation_count + m.use_count DESC, m.last_observed_at DESC, m.sequence DESC
RETURN part, collect(m.id)[..$limit] AS ids
