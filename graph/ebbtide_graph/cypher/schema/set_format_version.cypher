MERGE (store:Store {id: 'ebbtide'})
ON CREATE SET store.secret = $secret, store.name = 'Ebbtide'
SET store.format_version = $format_version
