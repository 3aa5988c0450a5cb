MATCH (:Run {id: $id})-[:MADE]->(event)
WHERE event.sequence < $before
ORDER BY event.sequence DESC LIMIT $limit
RETURN event {.*, at: toString(event.at)} AS event
