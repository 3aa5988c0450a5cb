UNWIND $ids AS id
MATCH (o:Observation {excerpt_of: id}) USING INDEX SEEK o:Observation(excerpt_of)
WHERE o.namespace = $namespace
RETURN o {.*, observed_at: toString(o.observed_at), recorded_at: toString(o.recorded_at)} AS observation
