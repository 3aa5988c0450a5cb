UNWIND $rows AS row
MATCH (o:Observation {id: row.id}) USING INDEX SEEK o:Observation(id)
WHERE o.namespace = $namespace
SET o.text = row.text, o.name = row.name, o.fingerprint = row.fingerprint
