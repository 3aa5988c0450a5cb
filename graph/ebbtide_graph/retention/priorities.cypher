UNWIND ['trusted', 'doubtful'] AS standing
RETURN standing, COLLECT {
  MATCH (m:Memory {namespace: $namespace, standing: standing})
  USING INDEX SEEK m:Memory(namespace, standing)
  WHERE m.state = 'active'
  RETURN m.priority LIMIT $limit
} AS priorities
