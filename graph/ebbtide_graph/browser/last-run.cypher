// What did the last run change? Draws 20 changes that stand, rare kinds first. Table counts all.
OPTIONAL MATCH (run:Run {namespace: $namespace}) WHERE run.number > 0 AND EXISTS { (run)-[:MADE]->() }
WITH run ORDER BY run.number DESC LIMIT 1
WITH run, COLLECT {
  MATCH (run)-[:MADE]->(event:Event)
  WITH event.action AS action, collect(event) AS alike
  UNWIND alike AS each
  WITH each, size(alike) AS crowd
  RETURN each ORDER BY crowd, each.sequence
} AS found
WITH run, size(found) AS total, COLLECT {
  UNWIND found[..100] AS event
  MATCH path = (run)-[:MADE]->(event)-[:CHANGED]->(memory:Memory)
  WITH event, memory, path, run.status = 'undone' AND (memory:Abstraction OR EXISTS {
    MATCH (memory)<-[:CHANGED]-(undoing:Event {action: 'undo'}) WHERE undoing.reason CONTAINS run.id
  }) AS undone
  RETURN {
    text: memory.name, drawn: CASE WHEN NOT undone THEN path END,
    action: CASE WHEN undone THEN 'undone: ' ELSE '' END + event.action,
    why: CASE WHEN undone THEN 'Undone with its run, and now ' + memory.state + '.'
      ELSE event.reason END
  }
} AS rows
WITH run, total, rows, [each IN rows WHERE each.drawn IS NOT NULL | each.drawn][..20] AS drawn
UNWIND [{
  text: coalesce('Run ' + run.id + ': ' + run.status + '.', 'No run has changed anything.')
    + '\nChanges: showing ' + size(rows) + ' of ' + total + ', and drawing ' + size(drawn) + '.',
  action: run.name, why: 'It began at ' + left(toString(run.started_at), 16) + 'Z.'
}] + rows + [{text: 'For the Graph view:', picture: [run, drawn]}] AS row
RETURN row.text AS text, row.action AS action, row.why AS why, row.picture AS picture
