UNWIND $rows AS row
MATCH (m:Memory {id: row.properties.memory_id})
CREATE (passage:Passage)-[:OF]->(m)
SET passage = row.properties
WITH passage, row
CALL db.create.setNodeVectorProperty(passage, 'embedding', row.embedding)
