CREATE INDEX naming_twin IF NOT EXISTS FOR ()-[r:NAMES]-() ON (r.namespace, r.twin)
