CREATE INDEX memory_key IF NOT EXISTS FOR (n:Memory) ON (n.namespace, n.key)
