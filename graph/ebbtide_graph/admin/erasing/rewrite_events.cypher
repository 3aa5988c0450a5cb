UNWIND $rows AS row
MATCH (event:Event {id: row.id})-[:CHANGED]->(m)
SET event.reason = row.reason, event.undo_json = row.undo_json, m.revision = $revision
