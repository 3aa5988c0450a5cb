MATCH (n:Namespace {name: $namespace})
WHERE n.due_at > $now
SET n.due_at = $now
REMOVE n.loop_rests_until
