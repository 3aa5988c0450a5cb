// What did the last run change?
MATCH (run:Run {namespace: $namespace}) WHERE EXISTS { (run)-[:MADE]->() }
WITH run ORDER BY run.number DESC LIMIT 1
MATCH path = (run)-[:MADE]->(event:Event)-[:CHANGED]->(memory:Memory)
RETURN memory.text AS text, event.action AS action, event.reason AS why, path
ORDER BY event.sequence LIMIT 100
