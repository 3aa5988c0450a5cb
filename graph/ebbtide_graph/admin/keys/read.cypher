MATCH (key:ApiKey {id: $id})
RETURN key {.*, created_at: toString(key.created_at), revoked_at: toString(key.revoked_at)} AS key
