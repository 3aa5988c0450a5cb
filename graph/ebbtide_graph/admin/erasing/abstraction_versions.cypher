MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, sequence)
WHERE m.namespace = $namespace AND m.sequence >= 0 AND m.kind = 'abstraction'
MATCH (m)<-[:SUPPORTS]-(version)
RETURN m.id AS id, version.text AS text
