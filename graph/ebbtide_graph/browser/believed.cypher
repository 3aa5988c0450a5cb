// What held on $as_of? Draws up to 100, none compressed. Table counts all.
WITH datetime($as_of) AS moment
WITH COLLECT {
  MATCH (belief:Memory {namespace: $namespace})
  WHERE belief.sequence >= 0 AND NOT belief:Transcript AND NOT belief:Abstraction:Retired
    AND belief.valid_from <= moment
    AND coalesce(moment < belief.valid_to, true) AND coalesce(moment < belief.expires_at, true)
  // Lines of a log share a shape, and the more of them there are, the later they come.
  WITH CASE WHEN belief:Abstraction THEN belief.id ELSE coalesce(belief.shape, belief.id) END AS shape,
    collect(belief) AS alike
  UNWIND alike AS each
  WITH each, size(alike) AS crowd
  RETURN each ORDER BY each:Compressed, crowd, each.importance DESC, each.valid_from DESC
} AS found
WITH size(found) AS total, [belief IN found[..100] | {
  text: belief.name, since: belief.valid_from,
  until: CASE WHEN belief.expires_at < belief.valid_to THEN belief.expires_at
    ELSE coalesce(belief.valid_to, belief.expires_at) END,
  state_now: CASE WHEN belief.expires_at <= datetime() THEN 'retired' ELSE belief.state END
}] AS rows, [belief IN found[..100] WHERE NOT belief:Compressed] AS drawn
UNWIND [{
  text: 'Held on ' + $as_of + ':\nshowing ' + size(rows) + ' of ' + total + ', and drawing ' + size(drawn) + '.'
}] + rows + [{text: 'For the Graph view:', picture: drawn}] AS row
RETURN row.text AS text, left(toString(row.since), 16) + 'Z' AS since,
  left(toString(row.until), 16) + 'Z' AS until, row.state_now AS state_now, row.picture AS picture
