MATCH (earlier)-[edge:REFERRED]->(later) USING INDEX SEEK edge:REFERRED(kind, namespace, at)
WHERE edge.kind = 'waiting' AND edge.namespace > $after AND edge.at <= $now
WITH earlier, edge, later ORDER BY edge.kind, edge.namespace, edge.at LIMIT 1
MATCH (n:Namespace {name: edge.namespace}) USING INDEX SEEK n:Namespace(name)
RETURN n.name AS namespace, earlier.id AS earlier_id, later.id AS later_id,
  n.closed IS NOT NULL AS is_closed
