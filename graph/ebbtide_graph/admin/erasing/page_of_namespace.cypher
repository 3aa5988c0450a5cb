// Each branch deletes at most a page. The namespace is empty once all of them delete nothing.
CALL () {
  MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, sequence)
  WHERE m.namespace = $namespace AND m.sequence >= 0
  LIMIT $limit
  CALL (m) {
    MATCH (m)<-[:SUPPORTS|OF|CHANGED]-(part)
    DETACH DELETE part
  }
  RETURN m AS node
  UNION ALL
  MATCH (node:Entity) WHERE node.namespace = $namespace AND node.key IS NOT NULL
  RETURN node LIMIT $limit
  UNION ALL
  MATCH (node:Receipt) WHERE node.namespace = $namespace AND node.request_id IS NOT NULL
  RETURN node LIMIT 10 * $limit
  UNION ALL
  MATCH (node:Recall) WHERE node.namespace = $namespace AND node.at IS NOT NULL
  RETURN node LIMIT 10 * $limit
  UNION ALL
  MATCH (node:Run) WHERE node.namespace = $namespace AND node.number IS NOT NULL
  RETURN node LIMIT $limit
}
DETACH DELETE node
RETURN count(*) AS deleted
