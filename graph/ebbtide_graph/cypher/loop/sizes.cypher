UNWIND $states AS state
RETURN state, COUNT { MATCH (m:Memory {namespace: $namespace, state: state}) } AS size
