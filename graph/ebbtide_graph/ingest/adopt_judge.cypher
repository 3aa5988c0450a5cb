// A new judge has work in every namespace, even one that the loop had no reason to visit again.
MATCH (s:Store)
WHERE coalesce(s.judge_version, '') <> $version
SET s.judge_version = $version
WITH s
MATCH (n:Namespace)
WHERE n.due_at IS NULL OR n.due_at > $now
SET n.due_at = $now
