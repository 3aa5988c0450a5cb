MATCH (m:Transcript) USING INDEX SEEK m:Transcript(namespace, subject, thread, sequence)
WHERE m.namespace = $namespace AND m.subject = $subject AND m.thread = $thread AND m.sequence >= 0
RETURN m.id AS id
ORDER BY m.namespace DESC, m.subject DESC, m.thread DESC, m.sequence DESC LIMIT $limit
