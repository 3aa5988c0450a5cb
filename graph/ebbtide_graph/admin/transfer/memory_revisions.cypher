MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, sequence)
WHERE m.namespace = $namespace AND m.sequence >= 0
RETURN m.id AS id, coalesce(m.revision, 0) AS revision, COUNT { (m)<--() } AS size
ORDER BY m.namespace, m.sequence
