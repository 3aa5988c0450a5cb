// An entity goes with the last note that names it, and is spelled as a remaining note spells it.
UNWIND $rows AS row
MATCH (:Memory {id: row.id})-[naming:NAMES]->(e)
DELETE naming
WITH DISTINCT e
LET spelling = head(COLLECT { MATCH (e)<-[other:NAMES]-() RETURN other.name LIMIT 1 })
SET e.name = spelling
WITH e, spelling WHERE spelling IS NULL
DELETE e
