// A memory has an end if and only if it is retired, and never ends before it begins.
MATCH (n:Memory)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
  AND ((n.state = 'retired') <> (n.valid_to IS NOT NULL) OR n.valid_to < n.valid_from)
RETURN n.namespace AS namespace, collect(DISTINCT n.id) AS ids
