MATCH (m:Memory) USING INDEX m:Memory(id)
WHERE m.id > $after
ORDER BY m.id LIMIT $limit
RETURN m.id AS id, m.namespace AS namespace, COLLECT {
  MATCH (m)<-[:OF]-(passage {position: 0})
  MATCH (m)<-[:SUPPORTS]-(o {fingerprint: passage.fingerprint})
  WITH passage.fingerprint AS fingerprint, min(o.text) AS text
  RETURN [fingerprint, text]
} AS wordings
