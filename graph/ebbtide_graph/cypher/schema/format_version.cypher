MATCH (store:Store {id: 'ebbtide'})
RETURN store.format_version AS format_version
