CREATE INDEX dispute_time IF NOT EXISTS FOR ()-[r:CONTRADICTS]-() ON (r.namespace, r.at)
