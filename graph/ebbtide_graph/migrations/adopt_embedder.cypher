MATCH (store:Store {id: 'ebbtide'})
SET store.embedder = coalesce(store.embedder, $embedder),
    store.dimensions = coalesce(store.dimensions, $dimensions)
RETURN properties(store) AS store
