CREATE INDEX memory_shape IF NOT EXISTS FOR (n:Memory) ON (n.namespace, n.shape, n.state, n.kind)
