// A stretch of a chain, oldest first, with how much there is to read of each belief.
MATCH (m:Memory {id: $id}) USING INDEX SEEK m:Memory(id)
WHERE m.namespace = $namespace
MATCH (m)-[:RETIRED_BY*0..]-(link)
WITH DISTINCT link
ORDER BY link.valid_from, link.opening_sequence, link.id SKIP $skip LIMIT $limit
RETURN link.id AS id, size(link.text) + size(link.metadata_json) AS characters,
  COUNT { (link)<-[:SUPPORTS]-() } AS observations, COUNT { (link)<-[:CHANGED]-() } AS events
