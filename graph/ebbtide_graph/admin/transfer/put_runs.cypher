UNWIND $rows AS row
MERGE (run:Run {id: row.id, namespace: $namespace})
SET run = row, run.namespace = $namespace
