MATCH (older)-[dispute:CONTRADICTS]->(newer) USING INDEX SEEK dispute:CONTRADICTS(namespace, at)
WHERE dispute.namespace = $namespace AND dispute.at IS NOT NULL
  AND ($subject IS NULL OR older.subject = $subject)
  AND (older.sequence > $older OR (older.sequence = $older AND newer.sequence > $newer))
  AND none(side IN [older, newer] WHERE coalesce(side.expires_at <= $now, false))
ORDER BY older.sequence, newer.sequence LIMIT $limit
RETURN older.sequence AS older, newer.sequence AS newer,
  dispute {.*, type: 'CONTRADICTS', start: older.id, end: newer.id, at: toString(dispute.at)} AS edge
