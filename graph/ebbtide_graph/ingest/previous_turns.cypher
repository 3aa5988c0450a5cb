UNWIND $probes AS probe
CALL (probe) {
  MATCH (o:Observation) USING INDEX SEEK o:Observation(namespace, thread, observed_at)
  WHERE o.namespace = $namespace AND o.thread = probe.thread AND o.observed_at <= probe.at
  RETURN o ORDER BY o.namespace DESC, o.thread DESC, o.observed_at DESC, o.sequence DESC LIMIT 1
}
MATCH (o)-[:SUPPORTS]->(m)
WHERE m.state <> 'archived'
RETURN probe.number AS number, m.id AS memory_id, toString(o.observed_at) AS observed_at
