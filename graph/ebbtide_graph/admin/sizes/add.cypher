MATCH (n:Namespace {name: $namespace})
SET n.size = n.size + $added
