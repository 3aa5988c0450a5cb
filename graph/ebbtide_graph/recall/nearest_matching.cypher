// An exact search among the memories that meet a filter too selective for the index.
LET starts_from = datetime($starts_from), starts_by = datetime($starts_by),
  ends_after = datetime($ends_after), ends_by = datetime($ends_by)
MATCH (o:Observation) USING INDEX SEEK o:Observation(namespace, thread, observed_at)
WHERE o.namespace = $namespace AND o.thread IS NOT NULL AND o.observed_at IS NOT NULL
  AND /* o meets $conditions */
MATCH (o)-[:SUPPORTS]->(m)
WITH DISTINCT m, starts_from, starts_by, ends_after, ends_by
MATCH (m)<-[:OF]-(p)
WHERE ($subject IS NULL OR p.subject = $subject) AND p.state IN $states
  AND starts_from <= p.valid_from <= starts_by AND ends_after < p.valid_to <= ends_by
WITH m, max(vector.similarity.cosine(p.embedding, $vector)) AS score
RETURN m.id AS id ORDER BY score DESC LIMIT $depth
