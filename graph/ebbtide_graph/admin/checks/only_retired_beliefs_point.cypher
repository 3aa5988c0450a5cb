// Only a retired memory has a successor, and at most one.
MATCH (n:Memory)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
  AND COUNT { (n)-[:RETIRED_BY]->() } > CASE n.state WHEN 'retired' THEN 1 ELSE 0 END
RETURN n.namespace AS namespace, collect(DISTINCT n.id) AS ids
