CREATE INDEX memory_document IF NOT EXISTS FOR (m:Memory) ON (m.namespace, m.document)
