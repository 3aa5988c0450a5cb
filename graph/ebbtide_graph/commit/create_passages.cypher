UNWIND $rows AS row
LET values = row.properties
MATCH (m:Memory {id: values.memory_id})
CREATE (passage:Passage)-[:OF]->(m)
SET passage = values {
  .*, valid_from: datetime(values.valid_from), valid_to: datetime(values.valid_to)
}
WITH passage, row
CALL db.create.setNodeVectorProperty(passage, 'embedding', row.embedding)
