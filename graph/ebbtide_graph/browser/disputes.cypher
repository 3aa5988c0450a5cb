// Which disputes are open?
MATCH (older:Memory {namespace: $namespace})-[dispute:CONTRADICTS]->(newer:Memory)
WHERE none(side IN [older, newer] WHERE coalesce(side.expires_at <= datetime(), false))
RETURN older.text AS text, newer.text AS disputed_by, dispute.confidence AS confidence,
  older, dispute, newer
ORDER BY dispute.at DESC LIMIT 100
