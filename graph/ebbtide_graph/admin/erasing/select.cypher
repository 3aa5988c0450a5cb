// The next memories that have observations to erase. Abstractions follow their sources, unless
// their whole subject goes.
MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, sequence)
WHERE m.namespace = $namespace AND m.sequence > $after
  AND ($subject IS NULL OR m.subject = $subject)
  AND (m.kind <> 'abstraction' OR size($conditions) = 0)
ORDER BY m.namespace, m.sequence
WITH m, COLLECT {
  MATCH (m)<-[:SUPPORTS]-(o)
  WHERE o.sequence <= $up_to AND /* o meets $conditions */
  RETURN o.id
} AS observation_ids
WHERE size(observation_ids) > 0
RETURN m.id AS memory_id, m.sequence AS sequence, observation_ids,
  size(observation_ids) = COUNT { (m)<-[:SUPPORTS]-() } AS is_whole
LIMIT $limit
