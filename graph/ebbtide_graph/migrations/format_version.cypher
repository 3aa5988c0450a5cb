MATCH (store:Store {id: 'ebbtide'})
RETURN store.format_version AS format_version,
  coalesce(store.upgrading_from, store.format_version) AS whole_format
