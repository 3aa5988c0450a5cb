MERGE (store:Store {id: 'ebbtide'})
ON CREATE SET store.secret = $secret, store.name = 'Ebbtide', store.format_version = $format_version
SET store.lock = true
REMOVE store.lock
WITH store
// A faster replica may have gone on to the next format.
WHERE store.format_version = $format_version
REMOVE store.upgrading_from
WITH store
MATCH (step:MigrationStep)
DELETE step
