// What does this abstraction stand for?
MATCH (asked:Memory {id: $id})
MATCH (asked)<-[:ABSTRACTS*0..1]-(abstraction:Abstraction)
WHERE abstraction = asked OR NOT asked:Abstraction
MATCH path = (abstraction)-[:ABSTRACTS*]->(source:Memory)
RETURN source.text AS text, source.state AS state, source.last_observed_at AS last_seen, path
ORDER BY length(path), last_seen DESC LIMIT 100
