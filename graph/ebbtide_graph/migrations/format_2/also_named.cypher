MATCH (event:Event) USING INDEX SEEK event:Event(id)
WHERE event.id > $after
WITH event ORDER BY event.id LIMIT $limit
SET event.also_named = /* the others that event names */
RETURN max(event.id) AS last_id
