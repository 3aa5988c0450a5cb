UNWIND $probes AS probe
CALL (probe) {
  MATCH (m:Memory {namespace: $namespace, key: probe.key}) USING INDEX SEEK m:Memory(namespace, key)
  WHERE m.subject = probe.subject
    AND (m.valid_to IS NULL OR m.valid_to > probe.at)
    AND (m.expires_at IS NULL OR m.expires_at > probe.at)
  RETURN m ORDER BY m.valid_from, m.opening_sequence LIMIT 4
}
RETURN probe.number AS number, collect(m.id) AS ids
