UNWIND $ids AS id
CALL (id) {
  MATCH (node:Memory {id: id}) RETURN node
  UNION ALL
  MATCH (node:Observation {id: id}) RETURN node
  UNION ALL
  MATCH (node:Event {id: id}) RETURN node
  UNION ALL
  MATCH (node:Run {id: id}) RETURN node
}
RETURN node.namespace AS namespace, count(node) AS records
