CREATE INDEX abstraction_trust IF NOT EXISTS FOR (n:Abstraction) ON (n.namespace, n.state, n.trust)
