// Counted under the lock of every commit, so that none is missed or counted twice.
MERGE (n:Namespace {name: $namespace})
ON CREATE SET n.revision = 0, n.sequence = 0
SET n.lock = true
REMOVE n.lock
WITH n
CALL () {
  MATCH (o:Observation) USING INDEX SEEK o:Observation(namespace, observed_at)
  WHERE o.namespace = $namespace AND o.observed_at IS NOT NULL
  RETURN sum(/* size of o */) AS held
}
SET n.max_size = nullIf($max_size, 0), n.size = CASE WHEN $max_size > 0 THEN held END
RETURN held AS size
