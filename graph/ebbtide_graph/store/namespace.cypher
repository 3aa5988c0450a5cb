MATCH (n:Namespace {name: $namespace})
RETURN n.revision AS revision, n.sequence AS sequence, n.policy_json AS policy_json
