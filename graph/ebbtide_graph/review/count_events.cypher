UNWIND $actions AS action
MATCH (event:Event) USING INDEX SEEK event:Event(namespace, action, sequence)
WHERE event.namespace = $namespace AND event.action = action AND event.sequence > $after
LIMIT $limit
RETURN count(*) AS count
