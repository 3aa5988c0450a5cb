MATCH (run:Run) USING INDEX SEEK run:Run(namespace, number)
WHERE run.namespace = $namespace AND run.number < $before AND ($with_idle OR NOT run.idle)
RETURN run.number AS number, run.record_json AS record_json
ORDER BY run.namespace DESC, run.number DESC LIMIT $limit
