// The format moves first, so that no earlier release uses a store that is part way to this one.
MATCH (store:Store {id: 'ebbtide'})
SET store.lock = true
REMOVE store.lock
WITH store
WHERE store.format_version < $format_version
SET store.upgrading_from = store.format_version, store.format_version = $format_version
