CREATE INDEX association_strength IF NOT EXISTS FOR ()-[r:ASSOCIATED]-() ON (r.namespace, r.strength)
