MATCH (n:Namespace {name: $namespace})
SET n.lock = true
REMOVE n.lock
WITH n WHERE n.fence = $fence AND n.lease_until IS NOT NULL
SET n.lease_until = timestamp() + $lease_ms
