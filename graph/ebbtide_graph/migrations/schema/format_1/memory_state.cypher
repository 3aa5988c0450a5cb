CREATE INDEX memory_state IF NOT EXISTS FOR (n:Memory) ON (n.namespace, n.state)
