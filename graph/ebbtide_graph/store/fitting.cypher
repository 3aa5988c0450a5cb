// How many of the memories begin within the room. The text of the later ones is not read.
LET memories = COLLECT {
  UNWIND range(0, size($ids) - 1) AS place
  OPTIONAL MATCH (m:Memory {id: $ids[place]}) USING INDEX SEEK m:Memory(id)
  WHERE m.namespace = $namespace
  RETURN m ORDER BY place
}
RETURN reduce(taken = [0, 0], m IN memories | CASE
  WHEN taken[1] >= $room THEN taken
  ELSE [taken[0] + 1, taken[1] + coalesce(size(m.text) + size(m.metadata_json), 0)]
END)[0] AS count
