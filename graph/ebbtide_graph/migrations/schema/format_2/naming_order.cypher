CREATE INDEX naming_order IF NOT EXISTS
FOR ()-[r:NAMES]-() ON (r.namespace, r.key, r.leads, r.ends, r.starts)
