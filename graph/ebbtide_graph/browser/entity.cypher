// What holds of this entity, and what used to? Its latest 50 beliefs. Table counts all.
WITH COLLECT {
  UNWIND $ids AS id
  MATCH (belief:Memory {id: id})
  WITH belief, belief.expires_at <= coalesce(belief.valid_to, datetime()) AS expired
  RETURN {
    text: belief.name, since: belief.valid_from,
    until: CASE WHEN expired THEN belief.expires_at ELSE coalesce(belief.valid_to, belief.expires_at) END,
    why: CASE WHEN expired THEN 'It expired.' ELSE head(COLLECT {
      MATCH (belief:Retired)<-[:CHANGED]-(event:Event {action: 'retire'})
      RETURN event.reason ORDER BY event.sequence DESC
    }) END,
    drawn: [belief, [named = (belief)-[:NAMES]->() | named],
      [(belief)-[change:RETIRED_BY|CONTRADICTS]->(other) WHERE other.id IN $ids | change]]
  } ORDER BY belief.valid_from, belief.opening_sequence
} AS rows
UNWIND [{text: $name + ':\nshowing ' + size(rows) + ' of ' + $total + '.'}] + rows
  + [{text: 'For the Graph view:', picture: [each IN rows | each.drawn]}] AS row
RETURN row.text AS text, left(toString(row.since), 16) + 'Z' AS since,
  left(toString(row.until), 16) + 'Z' AS until, replace(row.why, '\n', ' ') AS why, row.picture AS picture
