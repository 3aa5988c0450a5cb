// Clearing due_at lets the release tell whether a request came meanwhile.
MATCH (n:Namespace {name: $namespace})
SET n.lock = true
REMOVE n.lock
WITH n, coalesce(n.lease_until < timestamp(), true) AS is_free
FOREACH (_ IN CASE WHEN is_free THEN [1] ELSE [] END |
  SET n.fence = coalesce(n.fence, 0) + 1, n.lease_until = timestamp() + $lease_ms
  REMOVE n.due_at, n.loop_written_at
)
RETURN is_free, n.fence AS fence, n.loop_pace_json AS pace_json
