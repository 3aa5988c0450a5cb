// Each event changed exactly one memory, and says why.
MATCH (n:Event)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
  AND ([(n)-[:CHANGED]->(m) | m.id] <> [n.memory_id] OR coalesce(n.reason, '') = '')
RETURN n.namespace AS namespace, collect(DISTINCT n.id) AS ids
