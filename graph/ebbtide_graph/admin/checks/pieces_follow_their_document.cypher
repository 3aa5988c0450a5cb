// Only a piece names a document. It is never folded, and is retired when its version ends.
MATCH (n:Memory)
WHERE ($namespace IS NULL OR n.namespace = $namespace) AND (
  (n.kind = 'piece') <> (n.document IS NOT NULL)
  OR n.kind = 'piece' AND (
    n.state = 'compressed'
    OR NOT n.in_version AND n.state <> 'retired' AND n.expires_at IS NULL
      AND NOT EXISTS { (n)<-[:CHANGED]-(:Event {action: 'retire'}) }
  )
)
RETURN n.namespace AS namespace, collect(n.id) AS ids
