MATCH (run:Run {id: $id}) USING INDEX run:Run(id)
WHERE run.namespace = $namespace
RETURN run.record_json AS record_json
