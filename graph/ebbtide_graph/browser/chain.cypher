// Why did we stop believing this? Up to 100 versions, with 3 notes each. Table counts all.
MATCH (asked:Memory {id: $id})
WITH COLLECT {
  MATCH (asked)<-[:SAID_IN*0..1]-(:Memory)-[:RETIRED_BY*0..]-(belief:Memory)
  WITH DISTINCT asked, belief WHERE NOT belief:Transcript
  RETURN belief ORDER BY abs(belief.sequence - asked.sequence)
} AS found
WITH size(found) AS total, COLLECT {
  UNWIND found[..100] AS belief
  OPTIONAL MATCH replaced = (belief)-[pointer:RETIRED_BY]->(successor) WHERE successor IN found[..100]
  WITH belief, pointer, replaced, head(COLLECT {
    MATCH ending = (belief:Retired)<-[:CHANGED]-(event:Event {action: 'retire'})
    RETURN ending ORDER BY event.sequence DESC
  }) AS ending, belief.expires_at <= coalesce(belief.valid_to, datetime()) AS expired
  RETURN {
    text: belief.name, since: belief.valid_from,
    until: CASE WHEN expired THEN belief.expires_at ELSE coalesce(belief.valid_to, belief.expires_at) END,
    why: CASE WHEN expired THEN 'It expired.' ELSE coalesce(pointer.reason, nodes(ending)[1].reason) END,
    drawn: [belief, replaced, ending, [disputed = (belief)-[:CONTRADICTS]-() | disputed], COLLECT {
      MATCH told = (belief)<-[:SUPPORTS]-(note) RETURN told ORDER BY note.observed_at DESC LIMIT 3
    }, COLLECT {
      MATCH said = (belief)-[:SAID_IN]->(turn) RETURN said ORDER BY turn.valid_from DESC LIMIT 1
    }]
  } ORDER BY belief.valid_from, belief.opening_sequence
} AS rows
UNWIND [{text: 'Versions: showing ' + size(rows) + ' of ' + total + '.'}] + rows
  + [{text: 'For the Graph view:', picture: [each IN rows | each.drawn]}] AS row
RETURN row.text AS text, left(toString(row.since), 16) + 'Z' AS since,
  left(toString(row.until), 16) + 'Z' AS until, replace(row.why, '\n', ' ') AS why, row.picture AS picture
