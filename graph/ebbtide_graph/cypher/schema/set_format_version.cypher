MERGE (store:Store {id: 'ebbtide'})
ON CREATE SET store.secret = $secret, store.name = 'Ebbtide'
// A slower replica must not put the format back.
SET store.format_version = CASE
  WHEN store.format_version > $format_version THEN store.format_version ELSE $format_version END
WITH store
WHERE store.format_version = $format_version
MATCH (step:MigrationStep)
DELETE step
