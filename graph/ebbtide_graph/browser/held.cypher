// What held on $as_of? Red has ended since. Up to 100, with 3 notes each.
MATCH (asked:Memory {id: $id})
WITH datetime($as_of) AS moment, asked
WITH moment, COLLECT {
  MATCH (asked)<-[:SAID_IN*0..1]-(:Memory)-[:RETIRED_BY*0..]-(belief:Memory)
  WITH DISTINCT moment, belief
  WHERE NOT belief:Transcript AND belief.valid_from <= moment
    AND coalesce(moment < belief.valid_to, true) AND coalesce(moment < belief.expires_at, true)
  RETURN belief ORDER BY belief.valid_from DESC
} AS found
WITH size(found) AS total, COLLECT {
  UNWIND found[..100] AS belief
  RETURN {
    text: belief.name, since: belief.valid_from,
    until: CASE WHEN belief.expires_at < belief.valid_to THEN belief.expires_at
      ELSE coalesce(belief.valid_to, belief.expires_at) END,
    replaced_by: head([(belief)-[:RETIRED_BY]->(successor) | successor.name]),
    drawn: [belief, COLLECT {
      MATCH told = (belief)<-[:SUPPORTS]-(note) WHERE note.observed_at <= moment
      RETURN told ORDER BY note.observed_at DESC LIMIT 3
    }]
  }
} AS rows
UNWIND [{text: 'Held on ' + $as_of + ':\nshowing ' + size(rows) + ' of ' + total + '.'}] + rows
  + [{text: 'For the Graph view:', picture: [each IN rows | each.drawn]}] AS row
RETURN row.text AS text, left(toString(row.since), 16) + 'Z' AS since,
  left(toString(row.until), 16) + 'Z' AS until, row.replaced_by AS replaced_by, row.picture AS picture
