UNWIND $rows AS row
MATCH (n:Namespace {name: $namespace})
SET n += row
