MATCH (run:Run) USING INDEX SEEK run:Run(namespace, number)
WHERE run.namespace = $namespace AND run.number IS NOT NULL
RETURN run.number AS number, run.record_json AS record_json
ORDER BY run.namespace, run.number
