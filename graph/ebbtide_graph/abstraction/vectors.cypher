UNWIND $ids AS id
MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
WHERE m.namespace = $namespace
CALL (m) {
  MATCH (m)<-[:OF]-(p {position: 0})
  LIMIT 50
  RETURN p ORDER BY p.text = coalesce(m.first_wording, m.text) DESC, p.fingerprint LIMIT 1
}
RETURN id, p.embedding AS embedding
