// Work towards another embedder is of no use, so it starts over.
MATCH (store:Store {id: 'ebbtide'})
WITH store, CASE WHEN store.next_embedder = $embedder THEN store.reembedded_to ELSE '' END AS done
SET store.next_embedder = $embedder, store.reembedded_to = done
RETURN done AS reembedded_to, COUNT { (:Memory) } AS total,
  COUNT { (m:Memory WHERE m.id <= done) } AS done
