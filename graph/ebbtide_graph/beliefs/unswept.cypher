MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, unswept, sequence)
WHERE m.namespace = $namespace AND m.unswept = true AND m.sequence > $after
RETURN m.id AS id
ORDER BY m.namespace, m.unswept, m.sequence LIMIT $limit
