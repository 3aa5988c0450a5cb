// At most one value of a key is believed at a time.
MATCH (n:Memory)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
  AND n.key IS NOT NULL AND n.state <> 'retired'
MATCH (rival:Memory {namespace: n.namespace, key: n.key})
WHERE rival <> n AND rival.subject = n.subject AND rival.state <> 'retired'
  AND rival.valid_from >= n.valid_from AND (n.expires_at IS NULL OR n.expires_at > rival.valid_from)
UNWIND [n.id, rival.id] AS id
RETURN n.namespace AS namespace, collect(DISTINCT id) AS ids
