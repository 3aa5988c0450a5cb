MATCH (run:Run {id: $id}) USING INDEX SEEK run:Run(id)
WHERE run.namespace = $namespace
RETURN run.record_json AS record_json
