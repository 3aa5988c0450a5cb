// A pinned memory is active unless it is retired.
MATCH (n:Memory)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
  AND n.pinned AND NOT n.state IN ['active', 'retired']
RETURN n.namespace AS namespace, collect(DISTINCT n.id) AS ids
