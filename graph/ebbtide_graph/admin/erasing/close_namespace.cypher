// Moving the fence ends any upkeep run in progress.
MATCH (n:Namespace {name: $namespace})
SET n.lock = true
REMOVE n.lock
WITH n
SET n = {
  name: n.name, sequence: n.sequence, revision: n.revision + 1, fence: coalesce(n.fence, 0) + 1,
  closed: 'erasing', erased_in: n.revision + 1, size: n.size, max_size: n.max_size
}
MERGE (:Erasure {id: $id, namespace: $namespace})
