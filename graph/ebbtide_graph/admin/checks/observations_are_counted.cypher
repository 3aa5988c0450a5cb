// A memory counts exactly the observations that support it.
MATCH (n:Memory)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
  AND n.observation_count <> COUNT { (n)<-[:SUPPORTS]-() }
RETURN n.namespace AS namespace, collect(DISTINCT n.id) AS ids
