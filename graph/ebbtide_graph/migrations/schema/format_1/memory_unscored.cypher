CREATE INDEX memory_unscored IF NOT EXISTS FOR (n:Memory) ON (n.namespace, n.unscored_uses)
