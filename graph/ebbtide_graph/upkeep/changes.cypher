UNWIND $ids AS id
MATCH (event:Event {id: id})-[:CHANGED]->(m) USING INDEX SEEK event:Event(id)
WHERE m.namespace = $namespace
RETURN id, m.id AS memory_id, left(m.text, $longest) AS text,
  event.action AS action, event.reason AS reason
