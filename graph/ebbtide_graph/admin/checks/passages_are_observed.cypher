// Each passage is a wording of its memory, with a vector of the store's size.
MATCH (n:Passage)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
MATCH (store:Store)
WHERE coalesce(size(n.embedding), 0) <> store.dimensions
  OR NOT EXISTS { (n)-[:OF]->({id: n.memory_id})<-[:SUPPORTS]-({fingerprint: n.fingerprint}) }
RETURN n.namespace AS namespace, collect(DISTINCT n.memory_id) AS ids
