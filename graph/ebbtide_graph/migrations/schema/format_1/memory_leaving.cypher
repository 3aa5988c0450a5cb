CREATE INDEX memory_leaving IF NOT EXISTS FOR (n:Memory) ON (n.namespace, n.leaves_at)
