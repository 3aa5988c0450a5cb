MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, leaves_at)
WHERE m.namespace = $namespace AND m.leaves_at IS NOT NULL AND m.state = 'active'
RETURN m.id AS id ORDER BY m.namespace, m.leaves_at LIMIT $limit
