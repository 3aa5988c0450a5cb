UNWIND $rows AS row
MATCH (m:Memory {id: row.memory_id})
CREATE (event:Event)-[:CHANGED]->(m)
SET event = row {.*, at: datetime(row.at)}, m.revision = $revision
WITH event, row
SET event.also_named = /* the others that event names */
WITH event, row
MATCH (run:Run {id: row.run_id}) USING INDEX SEEK run:Run(id)
WHERE run.namespace = $namespace
CREATE (run)-[:MADE]->(event)
