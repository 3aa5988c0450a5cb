MATCH (m:Memory) WHERE m.id > $after
WITH m ORDER BY m.id LIMIT $limit
RETURN m.id AS id, m.namespace AS namespace, m.subject AS subject,
  [(m)<-[:OF]-(p) | p {.fingerprint, .position, .text}] AS passages
ORDER BY id
