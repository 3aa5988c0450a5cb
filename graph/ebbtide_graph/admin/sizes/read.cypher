MATCH (n:Namespace {name: $namespace})
RETURN coalesce(n.size, 0) AS size, coalesce(n.max_size, 0) AS max_size
