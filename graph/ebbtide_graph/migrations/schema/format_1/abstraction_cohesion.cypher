CREATE INDEX abstraction_cohesion IF NOT EXISTS FOR (n:Abstraction) ON (n.namespace, n.state, n.cohesion)
