// The latest things said about a subject, each with the memory that shows it.
MATCH (o:Observation) USING INDEX SEEK o:Observation(namespace, observed_at)
WHERE o.namespace = $namespace AND o.observed_at <= $last
WITH o ORDER BY o.namespace DESC, o.observed_at DESC LIMIT 4 * $limit
MATCH (o)-[:SUPPORTS]->(m)
WHERE m.subject = $subject AND NOT m.kind IN ['abstraction', 'piece']
LIMIT $limit
RETURN collect([
  m.id, left(o.text, 300), o.observed_at.epochSeconds, m.reading,
  CASE m.state WHEN 'compressed' THEN COLLECT { MATCH (m)<-[:ABSTRACTS]-{1,4}(above) RETURN above.id }
  ELSE [] END
]) AS remarks
