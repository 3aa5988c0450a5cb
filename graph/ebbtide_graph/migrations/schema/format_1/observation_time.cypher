CREATE INDEX observation_time IF NOT EXISTS FOR (n:Observation) ON (n.namespace, n.observed_at)
