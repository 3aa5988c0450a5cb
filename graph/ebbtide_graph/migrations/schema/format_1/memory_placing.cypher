CREATE INDEX memory_placing IF NOT EXISTS FOR (n:Memory) ON (n.namespace, n.provisional, n.placing, n.sequence)
