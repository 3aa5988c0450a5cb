UNWIND $rows AS row
MATCH (m:Memory {id: row.memory_id})
CREATE (event:Event)-[:CHANGED]->(m)
SET event = row
WITH event, row
MATCH (run:Run {id: row.run_id})
CREATE (run)-[:MADE]->(event)
