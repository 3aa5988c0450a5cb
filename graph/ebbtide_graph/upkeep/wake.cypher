MATCH (n:Namespace {name: $namespace})
WHERE n.due_at > $at
SET n.due_at = $at
REMOVE n.loop_rests_until
