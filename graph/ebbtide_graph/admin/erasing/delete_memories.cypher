UNWIND $rows AS row
MATCH (m:Memory {id: row.id})
CALL (m) {
  MATCH (m)<-[:SUPPORTS|OF|CHANGED]-(part)
  DETACH DELETE part
}
CALL (m) {
  MATCH (m)<--(neighbour:Memory)
  SET neighbour.revision = $revision
}
DETACH DELETE m
