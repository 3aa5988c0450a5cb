// A memory's text holds each name that it is linked to, over the same subject and period.
MATCH (m:Memory)-[r:NAMES]->(e)
WHERE ($namespace IS NULL OR m.namespace = $namespace)
WITH m, r, e, coll.min([end IN [m.valid_to, m.expires_at, datetime('9999-12-31')] WHERE end IS NOT NULL]) AS end
WHERE [r.namespace, r.key, r.subject, r.starts, r.ends] <> [m.namespace, e.key, m.subject, m.valid_from, end]
  OR NOT coalesce(m.first_wording, m.text) CONTAINS r.name
RETURN m.namespace AS namespace, collect(DISTINCT m.id) AS ids
