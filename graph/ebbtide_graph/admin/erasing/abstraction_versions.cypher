MATCH (m:Abstraction) USING INDEX SEEK m:Abstraction(namespace, state, trust)
WHERE m.namespace = $namespace AND m.state >= '' AND m.trust IS NOT NULL
  AND coalesce(m.revision, 0) > $revision
MATCH (m)<-[:SUPPORTS]-(version)
RETURN m.id AS id, version.text AS text
