UNWIND $probes AS probe
CALL (probe) {
  MATCH (p:Passage {fingerprint: probe.fingerprint})
  WHERE p.namespace = $namespace AND p.position = 0 AND p.valid_to > probe.at
    AND p.kind <> 'abstraction'
  RETURN p ORDER BY p.valid_from LIMIT 8
}
RETURN probe.number AS number, collect(p.memory_id) AS ids
