CREATE INDEX memory_standing IF NOT EXISTS FOR (n:Memory) ON (n.namespace, n.standing)
