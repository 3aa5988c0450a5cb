// An abstraction stands only for memories of its own subject, and never for itself.
MATCH (n:Abstraction)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
  AND EXISTS { MATCH (n)-[:ABSTRACTS]->+(source) WHERE source = n OR source.subject <> n.subject }
RETURN n.namespace AS namespace, collect(DISTINCT n.id) AS ids
