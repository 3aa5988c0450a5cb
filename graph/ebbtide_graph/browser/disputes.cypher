// Which disputes are open? The latest 100. Table counts all.
WITH COLLECT {
  MATCH (older:Memory {namespace: $namespace})-[dispute:CONTRADICTS]->(newer:Memory)
  WHERE older.sequence >= 0
    AND none(side IN [older, newer] WHERE coalesce(side.expires_at <= datetime(), false))
  RETURN dispute ORDER BY dispute.at DESC, newer.sequence DESC
} AS found
WITH size(found) AS total, COLLECT {
  UNWIND found[..100] AS dispute
  WITH dispute, startNode(dispute) AS older, endNode(dispute) AS newer
  WITH dispute, older, newer, head(COLLECT {
    MATCH opening = (older)<-[:CHANGED]-(event:Event {action: 'dispute', evidence_id: newer.id})
    RETURN opening ORDER BY event.sequence DESC
  }) AS opening
  RETURN {
    text: older.name + '\nor: ' + newer.name, at: dispute.at, drawn: [older, dispute, newer, opening],
    why: coalesce(nodes(opening)[1].reason, 'A later note may conflict with it.')
      + '\nThe judge gave that a confidence of ' + round(dispute.confidence, 2) + '.'
  }
} AS rows
UNWIND [{text: 'Open disputes: showing ' + size(rows) + ' of ' + total + '.'}] + rows
  + [{text: 'For the Graph view:', picture: [each IN rows | each.drawn]}] AS row
RETURN row.text AS text, left(toString(row.at), 16) + 'Z' AS at, row.why AS why, row.picture AS picture
