// What each belief last replaced, and what was kept of that. A merged repeat has no period.
UNWIND $ids AS id
MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
WHERE m.namespace = $namespace
CALL (m) {
  MATCH (m)<-[:RETIRED_BY]-(former) WHERE former.valid_to > former.valid_from
  RETURN former ORDER BY former.valid_to DESC, former.sequence DESC LIMIT $each
}
RETURN id AS successor_id, former.id AS id, COLLECT {
  MATCH (former)<-[:SUPPORTS]-(whole)
  LIMIT 100
  MATCH (rest:Observation {excerpt_of: whole.id}) USING INDEX SEEK rest:Observation(excerpt_of)
  RETURN rest.text
} AS kept
