// Which beliefs were replaced, retracted or expired lately? The latest 30. Table counts all.
WITH COLLECT {
  MATCH (old:Memory {namespace: $namespace})
  WHERE old.sequence >= 0 AND (old:Retired OR old.expires_at <= datetime())
    AND NOT old:Abstraction AND NOT old:Transcript
  WITH old, CASE WHEN old.expires_at < old.valid_to THEN old.expires_at
    ELSE coalesce(old.valid_to, old.expires_at) END AS at
  RETURN {old: old, at: at} ORDER BY at DESC, old.sequence DESC
} AS found
WITH size(found) AS total, COLLECT {
  UNWIND found[..30] AS each
  WITH each.old AS old, each.at AS at
  OPTIONAL MATCH replaced = (old)-[pointer:RETIRED_BY]->(new)
  WITH old, at, pointer, new, replaced, head(COLLECT {
    MATCH ending = (old:Retired)<-[:CHANGED]-(event:Event {action: 'retire'})
    RETURN ending ORDER BY event.sequence DESC
  }) AS ending
  RETURN {
    text: old.name + coalesce('\n→ ' + new.name, ''), at: at, drawn: [old, replaced, ending],
    why: CASE WHEN at = old.expires_at THEN 'It expired.'
      ELSE coalesce(pointer.reason, nodes(ending)[1].reason) END
  } ORDER BY at DESC, old.sequence DESC
} AS rows
UNWIND [{text: 'Ended beliefs: showing ' + size(rows) + ' of ' + total + '.'}] + rows
  + [{text: 'For the Graph view:', picture: [each IN rows | each.drawn]}] AS row
RETURN row.text AS text, left(toString(row.at), 16) + 'Z' AS at,
  replace(row.why, '\n', ' ') AS why, row.picture AS picture
