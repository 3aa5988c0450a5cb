// A namespace that has a size limit counts exactly the notes that it holds.
MATCH (n:Namespace)
WHERE ($namespace IS NULL OR n.name = $namespace) AND n.max_size IS NOT NULL
CALL (n) {
  MATCH (o:Observation) WHERE o.namespace = n.name AND o.observed_at IS NOT NULL
  RETURN sum(/* size of o */) AS held
}
FILTER held <> n.size
RETURN n.name AS namespace, [n.name] AS ids
