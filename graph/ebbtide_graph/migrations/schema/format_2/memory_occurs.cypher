CREATE INDEX memory_occurs IF NOT EXISTS FOR (m:Memory) ON (m.namespace, m.occurs_at)
