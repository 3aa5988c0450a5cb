UNWIND $rows AS row
MATCH (m:Memory {id: row.memory_id})
CREATE (o:Observation)-[:SUPPORTS]->(m)
SET o = row
