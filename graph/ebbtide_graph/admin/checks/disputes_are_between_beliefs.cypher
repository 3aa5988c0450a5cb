// A retired memory is in no dispute.
MATCH (n:Memory)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
  AND n.state = 'retired' AND EXISTS { (n)-[:CONTRADICTS]-() }
RETURN n.namespace AS namespace, collect(DISTINCT n.id) AS ids
