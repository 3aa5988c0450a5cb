MATCH (n:Namespace {name: $namespace})
SET n.lock = true
REMOVE n.lock
WITH n WHERE n.fence = $fence
LET latest = head(COLLECT {
  MATCH (earlier:Run) USING INDEX SEEK earlier:Run(namespace, number)
  WHERE earlier.namespace = $namespace AND earlier.number > 0
  RETURN earlier.number ORDER BY earlier.namespace DESC, earlier.number DESC LIMIT 1
})
CREATE (run:Run)
SET run = $row, run.number = coalesce(latest, 0) + 1
RETURN run.number AS number
