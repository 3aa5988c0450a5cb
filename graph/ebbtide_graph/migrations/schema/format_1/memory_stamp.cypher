CREATE INDEX memory_stamp IF NOT EXISTS FOR (n:Memory) ON (n.namespace, n.cascade_stamp)
