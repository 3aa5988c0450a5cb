MATCH (n:Namespace {name: $namespace})
RETURN n.loop_pace_json AS pace_json
