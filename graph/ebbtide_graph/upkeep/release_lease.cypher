MATCH (n:Namespace {name: $namespace})
SET n.lock = true
REMOVE n.lock
WITH n WHERE n.fence = $fence
SET n.due_at = CASE WHEN $due_at IS NULL OR n.due_at < $due_at THEN n.due_at ELSE $due_at END,
    n.loop_rests_until = $rests_until,
    n.loop_pace_json = $pace_json
REMOVE n.lease_until
