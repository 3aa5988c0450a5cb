// No memory or observation is numbered past its namespace's counter.
MATCH (n:Memory)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
OPTIONAL MATCH (owner:Namespace {name: n.namespace})
WITH n, coalesce(owner.sequence, -1) AS last
WHERE n.sequence > last OR EXISTS { MATCH (n)<-[:SUPPORTS]-(o) WHERE o.sequence > last }
RETURN n.namespace AS namespace, collect(DISTINCT n.id) AS ids
