UNWIND $rows AS row
MATCH (o:Observation {id: row.id})-[:SUPPORTS]->(m)
SET m.revision = $revision
DETACH DELETE o
