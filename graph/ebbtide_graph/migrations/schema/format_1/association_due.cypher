CREATE INDEX association_due IF NOT EXISTS FOR ()-[r:ASSOCIATED]-() ON (r.namespace, r.prune_at)
