// Each observation supports exactly one memory, the one that it names.
MATCH (n:Observation)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
  AND [(n)-[:SUPPORTS]->(m) | [m.id, m.namespace]] <> [[n.memory_id, n.namespace]]
RETURN n.namespace AS namespace, collect(DISTINCT n.id) AS ids
