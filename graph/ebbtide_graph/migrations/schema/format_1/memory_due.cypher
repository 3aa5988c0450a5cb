CREATE INDEX memory_due IF NOT EXISTS FOR (n:Memory) ON (n.namespace, n.due_at)
