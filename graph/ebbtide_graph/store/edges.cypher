UNWIND $ids AS id
MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
WHERE m.namespace = $namespace
MATCH (m)-[edge:$any($types)]-()
WITH DISTINCT edge
RETURN edge {
  .*,
  type: type(edge),
  start: startNode(edge).id,
  end: endNode(edge).id,
  at: toString(edge.at),
  prune_at: toString(edge.prune_at)
} AS edge
