CREATE INDEX memory_unswept IF NOT EXISTS FOR (n:Memory) ON (n.namespace, n.unswept, n.sequence)
