UNWIND $rows AS row
MATCH (o:Observation {id: row.id})-[support:SUPPORTS]->()
MATCH (m:Memory {id: row.memory_id})
DELETE support
CREATE (o)-[:SUPPORTS]->(m)
SET o.memory_id = m.id
