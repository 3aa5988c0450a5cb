// The counters stay, so that nothing begun before the erasure can commit after it.
MATCH (n:Namespace {name: $namespace})
SET n = {
  name: n.name, sequence: n.sequence, revision: n.revision + 1, fence: n.fence + 1,
  erased_in: n.erased_in, size: CASE WHEN n.max_size > 0 THEN 0 END, max_size: n.max_size
}
WITH n
MATCH (erasure:Erasure {namespace: $namespace})
DELETE erasure
