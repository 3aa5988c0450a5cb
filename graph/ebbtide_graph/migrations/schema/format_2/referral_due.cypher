CREATE INDEX referral_due IF NOT EXISTS FOR ()-[r:REFERRED]-() ON (r.kind, r.namespace, r.at)
