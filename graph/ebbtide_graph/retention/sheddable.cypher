// A rough order, to bound the page. The caller weighs each one properly.
MATCH (m:Memory {namespace: $namespace, state: 'active'}) USING INDEX SEEK m:Memory(namespace, state)
WHERE NOT m.pinned
RETURN m.id AS id
ORDER BY m.spared, m.importance + m.priority + m.trust, m.use_count, m.last_observed_at
LIMIT $limit
