// A compressed memory has an abstraction that is not retired.
MATCH (n:Memory)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
  AND n.state = 'compressed'
  AND NOT EXISTS { MATCH (n)<-[:ABSTRACTS]-(parent) WHERE parent.state <> 'retired' }
RETURN n.namespace AS namespace, collect(DISTINCT n.id) AS ids
