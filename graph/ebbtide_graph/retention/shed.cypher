MATCH (m:Memory {namespace: $namespace, state: 'suppressed'}) USING INDEX SEEK m:Memory(namespace, state)
WHERE m.cascade_stamp IS NULL
RETURN m.id AS id
ORDER BY m.importance + m.priority + m.trust DESC, m.use_count DESC, m.last_observed_at DESC
LIMIT $limit
