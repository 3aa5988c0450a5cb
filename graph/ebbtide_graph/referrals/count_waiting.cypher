MATCH ()-[edge:REFERRED]->() USING INDEX SEEK edge:REFERRED(kind, namespace, at)
WHERE edge.kind = 'waiting' AND edge.namespace >= $first AND edge.at IS NOT NULL
  AND ($only IS NULL OR edge.namespace = $only)
WITH edge LIMIT $limit
RETURN count(edge) AS waiting
