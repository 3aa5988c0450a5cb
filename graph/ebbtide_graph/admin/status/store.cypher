MATCH (store:Store {id: 'ebbtide'})
RETURN store.format_version AS format_version, store.embedder AS embedder,
  store.next_embedder AS next_embedder, store.reembedded_to AS reembedded_to
