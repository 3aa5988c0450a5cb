MATCH (root:Memory {id: $id}) USING INDEX SEEK root:Memory(id)
WHERE root.namespace = $namespace
MATCH path = (root)-[:ABSTRACTS]->{1,4}(leaf)
WHERE leaf.kind <> 'abstraction'
  AND all(each IN tail(nodes(path)) WHERE each.state = 'compressed' AND NOT each.id IN $without)
RETURN sum(leaf.observation_count) AS support, toString(min(leaf.valid_from)) AS first,
  toString(max(leaf.last_observed_at)) AS last
