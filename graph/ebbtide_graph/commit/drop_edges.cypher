UNWIND $rows AS row
MATCH (start:Memory {id: row.start}), (end:Memory {id: row.end})
MATCH (start)-[edge]->(end)
WHERE type(edge) = row.type AND edge.kind = row.properties.kind
DELETE edge
SET start.revision = $revision
