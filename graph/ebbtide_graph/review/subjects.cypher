MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, subject)
WHERE m.namespace = $namespace AND m.subject > $after
WITH m.namespace AS namespace, m.subject AS name, count(*) AS memories,
  count(CASE WHEN m.state = 'active' AND coalesce(m.expires_at > $now, true) THEN 1 END) AS active,
  max(m.last_observed_at) AS latest
ORDER BY namespace, name LIMIT $limit
RETURN name, memories, active, toString(latest) AS last_observed_at
