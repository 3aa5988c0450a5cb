// The sources of an abstraction for which it no longer stands.
MATCH (abstraction:Memory {id: $id}) USING INDEX SEEK abstraction:Memory(id)
WHERE abstraction.namespace = $namespace
MATCH (abstraction)-[:ABSTRACTS]->(source)
WHERE source.state <> 'compressed'
RETURN source.id AS id
