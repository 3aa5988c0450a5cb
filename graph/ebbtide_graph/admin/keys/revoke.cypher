MATCH (key:ApiKey {id: $id})
SET key.revoked_at = coalesce(key.revoked_at, $now)
