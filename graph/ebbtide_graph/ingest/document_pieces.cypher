MATCH (m:Memory {namespace: $namespace, document: $document})
USING INDEX SEEK m:Memory(namespace, document)
WHERE m.subject = $subject
ORDER BY m.in_version DESC, m.line, m.sequence
// A caller who retracts a piece of the current version does not change the document.
RETURN collect(CASE WHEN m.in_version OR m.state <> 'retired' THEN m.id END) AS ids,
  toString(max(
    CASE WHEN m.in_version THEN m.valid_from ELSE coalesce(m.valid_to, m.valid_from) END
  )) AS changed_at
