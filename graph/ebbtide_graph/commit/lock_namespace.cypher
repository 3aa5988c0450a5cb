// The first SET takes the lock, so the revision is read after any rival has committed.
MERGE (n:Namespace {name: $namespace})
SET n.lock = true
REMOVE n.lock
WITH n
SET n.revision = coalesce(n.revision, 0) + 1,
    n.sequence = $sequence,
    n.policy_json = $policy_json,
    n.loop_written_at = CASE WHEN $requested_at IS NULL THEN n.loop_written_at ELSE timestamp() END,
    n.due_at = CASE
      WHEN $requested_at IS NULL OR n.due_at < $requested_at THEN n.due_at
      ELSE $requested_at
    END
RETURN n.revision AS revision, n.fence AS fence, n.closed AS closed,
  coalesce(n.size, 0) AS size, coalesce(n.max_size, 0) AS max_size
