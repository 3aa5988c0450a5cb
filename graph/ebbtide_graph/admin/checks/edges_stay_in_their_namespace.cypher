// No edge leads to another namespace.
MATCH (n:Memory)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
  AND EXISTS { MATCH (n)--(other) WHERE other.namespace <> n.namespace }
RETURN n.namespace AS namespace, collect(DISTINCT n.id) AS ids
