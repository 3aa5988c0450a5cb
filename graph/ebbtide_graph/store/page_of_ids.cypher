MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, sequence)
WHERE m.namespace = $namespace AND m.sequence > $after
  AND CASE WHEN m.expires_at <= $now THEN 'retired' ELSE m.state END IN $states
  AND ($subject IS NULL OR m.subject = $subject)
RETURN m.id AS id, m.sequence AS sequence
ORDER BY m.namespace, m.sequence LIMIT $limit
