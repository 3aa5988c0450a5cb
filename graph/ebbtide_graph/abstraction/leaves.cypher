// The notes under each memory, or the memory itself if it is no abstraction.
UNWIND $ids AS id
MATCH (root:Memory {id: id}) USING INDEX SEEK root:Memory(id)
WHERE root.namespace = $namespace
CALL (root) {
  MATCH path = (root)-[:ABSTRACTS]->{0,4}(leaf)
  WHERE leaf.kind <> 'abstraction'
    AND all(each IN tail(nodes(path)) WHERE each.state = 'compressed' AND NOT each.id IN $without)
  RETURN leaf, [each IN nodes(path)[..-1] | each.id] AS above LIMIT $limit
}
RETURN id, [
  leaf.id, above, coalesce(leaf.first_wording, leaf.text), leaf.metadata_json, leaf.importance,
  leaf.kind = 'judged', leaf.reading, leaf.sequence, leaf.observation_count,
  leaf.valid_from.epochMillis, leaf.last_observed_at.epochMillis,
  CASE leaf.observation_count
    WHEN 1 THEN [leaf.last_observed_at.epochSeconds]
    ELSE COLLECT { MATCH (leaf)<-[:SUPPORTS]-(o) RETURN o.observed_at.epochSeconds LIMIT $limit }
  END
] AS leaf
