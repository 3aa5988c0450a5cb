// The association graph around some memories, with abstractions in place of their sources.
UNWIND $ids AS id
MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
WHERE m.namespace = $namespace
CALL (m) {
  MATCH (m)-[edge:ASSOCIATED {kind: 'similar'}]-(near)
  LIMIT 200
  MATCH (near)<-[:ABSTRACTS]-{0,4}(other {state: 'active'})
  WHERE other <> m
  RETURN other, max(edge.strength) AS cosine ORDER BY cosine DESC LIMIT $limit
}
RETURN id, other.id AS other_id, cosine
