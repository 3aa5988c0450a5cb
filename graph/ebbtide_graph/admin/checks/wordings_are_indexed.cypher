// Each wording of a belief, and the text of an abstraction, is in the search indexes.
MATCH (n:Observation)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
MATCH (n)-[:SUPPORTS]->(m)
WHERE (m.kind <> 'abstraction' OR m.wording_id = n.id) AND NOT EXISTS {
  MATCH (p:Passage {fingerprint: n.fingerprint}) USING INDEX p:Passage(fingerprint)
  WHERE p.memory_id = m.id AND p.position = 0
}
RETURN n.namespace AS namespace, collect(DISTINCT n.id) AS ids
