CREATE INDEX namespace_lease IF NOT EXISTS FOR (n:Namespace) ON (n.lease_until)
