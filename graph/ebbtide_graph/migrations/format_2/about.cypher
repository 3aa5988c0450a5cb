MATCH (m:Memory) USING INDEX SEEK m:Memory(id)
WHERE m.id > $after
WITH m ORDER BY m.id LIMIT $limit
SET m.about = CASE WHEN size(m.text) <= $length THEN m.text ELSE left(m.text, $length - 1) + '…' END
RETURN max(m.id) AS last_id
