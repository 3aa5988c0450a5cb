// What does this abstraction stand for? Draws the latest 20 sources. Table lists 100, and counts all.
MATCH (asked:Memory {id: $id})
OPTIONAL MATCH (asked)<-[:ABSTRACTS*0..1]-(abstraction:Abstraction)
WHERE abstraction = asked OR NOT (asked:Abstraction OR abstraction:Retired)
WITH abstraction, COLLECT {
  MATCH path = (abstraction)-[:ABSTRACTS*]->(source:Memory)
  RETURN path ORDER BY source = asked DESC, length(path), source.last_observed_at DESC
} AS found
WITH abstraction, size(found) AS total, found[..100] AS paths
UNWIND [{
  name: coalesce(abstraction.name, 'No abstraction stands for it.')
    + '\nSources: showing ' + size(paths) + ' of ' + total + ', and drawing ' + size(paths[..20]) + '.',
  state: abstraction.state, last_observed_at: abstraction.last_observed_at
}] + [path IN paths | properties(last(nodes(path)))]
  + [{name: 'For the Graph view:', picture: [abstraction, paths[..20]]}] AS row
RETURN row.name AS text, row.state AS state,
  left(toString(row.last_observed_at), 16) + 'Z' AS last_seen, row.picture AS picture
