MATCH (m:Memory) USING INDEX SEEK m:Memory(id)
WHERE m.id > $after
WITH m ORDER BY m.id LIMIT $limit
SET m.judge_version = coalesce(m.judge_version, '')
RETURN max(m.id) AS last_id
