// Windows spread over the order of arrival, so that old and new memories both count.
LET sample = COLLECT {
  UNWIND $starts AS start
  CALL (start) {
    MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, sequence)
    WHERE m.namespace = $namespace AND m.sequence >= start
    RETURN m LIMIT $window
  }
  WITH DISTINCT m WHERE m.state = 'active'
  RETURN m
}
LET ratings = COLLECT {
  MATCH (recall:Recall) WHERE recall.namespace = $namespace AND recall.at IS NOT NULL
  ORDER BY recall.namespace DESC, recall.at DESC LIMIT $recalls
  WITH recall WHERE size(recall.helpful_ids + recall.unhelpful_ids) > 0
  RETURN size(recall.helpful_ids) > 0
}
RETURN size(sample) AS memories,
  size([m IN sample WHERE coalesce(m.last_used_at, m.valid_from) < $idle_from
    AND m.last_observed_at < $idle_from]) AS unused,
  size([m IN sample WHERE EXISTS { (m)-[:CONTRADICTS]-() }]) AS disputed,
  size([m IN sample WHERE m.trust < head(m.trust_history[-3..]) - $trust_drop]) AS losing_trust,
  size(ratings) AS rated_recalls,
  size([helped IN ratings WHERE helped]) AS helpful_recalls
