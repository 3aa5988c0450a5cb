UNWIND $ids AS id
MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
WHERE m.namespace = $namespace
MATCH (m)-[:RETIRED_BY*0..]-(link)
WITH DISTINCT link
RETURN link.id AS id, link.opening_sequence AS opening_sequence,
  toString(link.valid_from) AS valid_from, toString(link.valid_to) AS valid_to,
  head([(link)-[:RETIRED_BY]->(successor) | successor.id]) AS successor_id
