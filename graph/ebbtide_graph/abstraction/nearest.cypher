// A compressed neighbour is reported as the abstraction that stands for it.
UNWIND $ids AS id
MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
WHERE m.namespace = $namespace
CALL (m) {
  MATCH (m)<-[:OF]-(own {position: 0})
  RETURN own.embedding AS vector, own.subject AS subject LIMIT 1
}
// An abstraction's own sources would fill its list.
LET states = CASE m.kind WHEN 'abstraction' THEN ['active'] ELSE ['active', 'compressed'] END
CALL (vector, subject, states) {
  MATCH (p:Passage)
    SEARCH p IN (VECTOR INDEX passage_meaning FOR vector
      WHERE p.namespace = $namespace AND p.subject = subject AND p.state IN states
      LIMIT $limit) SCORE AS score
  RETURN p, 2 * score - 1 AS cosine
}
FILTER cosine >= $least_cosine
MATCH (p)-[:OF]->()<-[:ABSTRACTS]-{0,4}(other {state: 'active'})
WHERE other <> m
RETURN id, other.id AS other_id, max(cosine) AS cosine
