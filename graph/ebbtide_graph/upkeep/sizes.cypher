UNWIND $states AS state
RETURN state, COUNT {
  MATCH (m:Memory {namespace: $namespace, state: state}) USING INDEX SEEK m:Memory(namespace, state)
} AS size
