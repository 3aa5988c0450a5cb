// A memory's text is that of one of its observations, word for word.
MATCH (n:Memory)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
  AND NOT EXISTS { (n)<-[:SUPPORTS]-({id: n.wording_id, text: n.text}) }
RETURN n.namespace AS namespace, collect(DISTINCT n.id) AS ids
