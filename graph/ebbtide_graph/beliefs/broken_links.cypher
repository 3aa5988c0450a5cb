// Beliefs that still stand, though a pointer or a later value of their key says that they ended.
UNWIND $ids AS id
MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
WHERE m.namespace = $namespace
CALL (m) {
  MATCH (old)-[:RETIRED_BY]->(m)
  WHERE old.state <> 'retired'
  RETURN old
  UNION
  MATCH (old:Memory {namespace: $namespace, key: m.key}) USING INDEX SEEK old:Memory(namespace, key)
  WHERE m.state <> 'retired' AND old.state <> 'retired' AND old.subject = m.subject
    AND [old.valid_from, old.opening_sequence] < [m.valid_from, m.opening_sequence]
    AND (old.expires_at IS NULL OR old.expires_at > m.valid_from)
  RETURN old
}
RETURN old.id AS old_id, m.id AS successor_id
