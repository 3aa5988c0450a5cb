CREATE INDEX memory_sequence IF NOT EXISTS FOR (n:Memory) ON (n.namespace, n.sequence)
