// The latest observation of each memory that meets every condition.
UNWIND $ids AS id
MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
WHERE m.namespace = $namespace
CALL (m) {
  MATCH (m)<-[:SUPPORTS]-(o)
  WHERE /* o meets $conditions */
  RETURN o ORDER BY o.observed_at DESC, o.sequence DESC LIMIT 1
}
RETURN id, CASE WHEN $shows THEN o {.source, .thread, .metadata_json} END AS shown
