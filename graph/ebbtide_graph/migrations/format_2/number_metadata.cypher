UNWIND $rows AS row
MATCH (o:Observation {id: row.id})
SET o += row.properties
FOREACH (name IN [each IN keys(o) WHERE each STARTS WITH 'meta_'] | REMOVE o[name])
