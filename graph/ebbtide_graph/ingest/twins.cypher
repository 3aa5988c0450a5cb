UNWIND $probes AS probe
CALL (probe) {
  MATCH (p:Passage {fingerprint: probe.fingerprint})
  WHERE p.namespace = $namespace AND p.position = 0 AND p.valid_to > probe.at
    AND p.kind IN ['judged', 'unjudged']
  RETURN p ORDER BY p.valid_from LIMIT 8
  UNION
  // The same words may speak of a new day each time, and then the latest is the one repeated.
  MATCH (p:Passage {fingerprint: probe.fingerprint})
  WHERE p.namespace = $namespace AND p.position = 0 AND p.valid_from <= probe.at < p.valid_to
    AND p.kind IN ['judged', 'unjudged']
  RETURN p ORDER BY p.valid_from DESC LIMIT 1
}
RETURN probe.number AS number, collect(p.memory_id) AS ids
