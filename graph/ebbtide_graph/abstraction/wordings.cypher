// Each wording of the memories that have several, with its first observation.
UNWIND $ids AS id
MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
WHERE m.namespace = $namespace
CALL (m) {
  MATCH (m)<-[:SUPPORTS]-(o)
  LIMIT $limit
  ORDER BY o.sequence
  WITH o.fingerprint AS fingerprint, head(collect(o)) AS first, count(*) AS count
  ORDER BY count DESC, first.sequence LIMIT $most_wordings
  RETURN collect({observation_id: first.id, text: first.text, count: count}) AS wordings
}
FILTER size(wordings) > 1
RETURN id, wordings
