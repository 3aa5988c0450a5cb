CREATE INDEX observation_thread IF NOT EXISTS FOR (n:Observation) ON (n.namespace, n.thread, n.observed_at)
