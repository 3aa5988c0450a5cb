// Searches filter on the same namespace, subject, state and period as the memory has.
MATCH (n:Passage)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
MATCH (n)-[:OF]->(m)
WITH n, m, coll.min([end IN [m.valid_to, m.expires_at, datetime('9999-12-31')] WHERE end IS NOT NULL]) AS end
WHERE [n.namespace, n.subject, n.state, n.kind, n.valid_from, n.valid_to]
  <> [m.namespace, m.subject, m.state, m.kind, m.valid_from, end]
RETURN n.namespace AS namespace, collect(DISTINCT m.id) AS ids
