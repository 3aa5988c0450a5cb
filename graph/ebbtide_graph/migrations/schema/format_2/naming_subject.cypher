CREATE INDEX naming_subject IF NOT EXISTS
FOR ()-[r:NAMES]-() ON (r.namespace, r.key, r.subject, r.leads, r.ends, r.starts)
