// Which beliefs changed lately?
MATCH (old:Memory {namespace: $namespace})-[pointer:RETIRED_BY]->(new:Memory)
RETURN old.text AS text, new.text AS replaced_by, pointer.at AS at, pointer.reason AS why,
  old, pointer, new
ORDER BY at DESC LIMIT 30
