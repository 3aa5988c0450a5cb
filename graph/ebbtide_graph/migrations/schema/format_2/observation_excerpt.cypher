CREATE INDEX observation_excerpt IF NOT EXISTS FOR (o:Observation) ON (o.excerpt_of)
