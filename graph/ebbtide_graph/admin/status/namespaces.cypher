MATCH (n:Namespace)
WHERE n.name >= $first AND ($only IS NULL OR n.name = $only)
  AND (n.closed IS NOT NULL OR n.max_size IS NOT NULL OR EXISTS {
    MATCH (m:Memory) WHERE m.namespace = n.name AND m.sequence >= 0
  })
ORDER BY n.name SKIP $skip LIMIT $limit
CALL (n) {
  MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, sequence)
  WHERE m.namespace = n.name AND m.sequence >= 0
  WITH CASE WHEN m.expires_at <= $now THEN 'retired' ELSE m.state END AS state,
    count(m) AS memories, sum(COUNT { (m)<-[:SUPPORTS]-() }) AS observations
  RETURN collect([state, memories]) AS states, sum(observations) AS observations
}
RETURN n.name AS name, states, observations, coalesce(n.closed, '') AS unfinished,
  coalesce(n.size, 0) AS size, coalesce(n.max_size, 0) AS max_size
ORDER BY name
