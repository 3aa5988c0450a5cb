MATCH (key:ApiKey)
ORDER BY key.created_at, key.id SKIP $skip LIMIT $limit
RETURN key {.*, created_at: toString(key.created_at), revoked_at: toString(key.revoked_at)} AS key
