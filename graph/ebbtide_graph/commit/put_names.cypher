// The edge repeats what lookups filter and sort on, since only an index can bound their cost.
UNWIND $rows AS row
MATCH (m:Memory {id: row.id})
LET ends = datetime(row.ends)
UNWIND row.names AS naming
MERGE (e:Entity {namespace: $namespace, key: naming.key})
ON CREATE SET e.name = naming.name
CREATE (m)-[edge:NAMES]->(e)
SET edge = naming {.*, namespace: $namespace, subject: m.subject, starts: m.valid_from, ends: ends}
