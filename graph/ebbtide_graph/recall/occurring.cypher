// The beliefs that speak of a time within these spans.
UNWIND $spans AS span
MATCH (m:Memory) USING INDEX SEEK m:Memory(namespace, occurs_at)
WHERE m.namespace = $namespace AND span.starts_from <= m.occurs_at < span.end
  AND m.occurs_until > span.start AND m.state IN $states
  AND ($subject IS NULL OR m.subject = $subject)
RETURN m.id AS id LIMIT $limit
