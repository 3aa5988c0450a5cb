// For each belief, the texts of the retired claims of the turns that it quotes.
UNWIND $ids AS id
MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
WHERE m.namespace = $namespace
MATCH (m)-[:QUOTES]->()<-[:SAID_IN]-(claim {state: 'retired'})
WHERE claim.valid_to > claim.valid_from
RETURN id, collect(claim.text) AS texts
