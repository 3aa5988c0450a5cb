// A memory's labels are those of its state and kind.
MATCH (n:Memory)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
  AND coll.sort([label IN labels(n) WHERE label <> 'Memory' | toLower(label)])
    <> coll.sort([n.state] + [kind IN [n.kind] WHERE kind = 'abstraction'])
RETURN n.namespace AS namespace, collect(DISTINCT n.id) AS ids
