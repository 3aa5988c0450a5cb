MATCH (store:Store {id: 'ebbtide'})
SET store.embedder = store.next_embedder, store.dimensions = $dimensions
REMOVE store.next_embedder, store.reembedded_to
