CREATE INDEX memory_subject IF NOT EXISTS FOR (n:Memory) ON (n.namespace, n.subject)
