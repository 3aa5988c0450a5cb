// The namespace is locked first, as in every commit, so that the two cannot deadlock.
MERGE (n:Namespace {name: $namespace})
ON CREATE SET n.revision = 0, n.sequence = 0
SET n.lock = true
REMOVE n.lock
WITH n
UNWIND $rows AS row
// A question must not outlive an erased answer.
FILTER all(id IN row.hit_ids WHERE EXISTS { (:Memory {id: id}) })
CREATE (recall:Recall)
SET recall = row, n.due_at = CASE WHEN n.due_at < row.at THEN n.due_at ELSE row.at END
WITH row
UNWIND row.hit_ids AS id
MATCH (m:Memory {id: id})
WITH m, row ORDER BY row.at
WITH m, last(collect(row.id)) AS recall_id,
  collect(CASE WHEN m.id IN row.matched_ids THEN row.at END) AS uses
SET m.last_recall_id = recall_id
WITH m, uses, toFloat(last(uses).epochSeconds) AS seconds
WHERE size(uses) > 0
SET m.use_count = m.use_count + size(uses), m.last_used_at = last(uses)
// FSRS counts whole days, so one use a day is all that a review needs.
WITH m, seconds
WHERE seconds - coalesce(last(m.unscored_uses), 0) >= 86400
SET m.unscored_uses = (m.unscored_uses + seconds)[-64..]
