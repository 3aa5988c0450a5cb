CREATE INDEX run_number IF NOT EXISTS FOR (n:Run) ON (n.namespace, n.number)
