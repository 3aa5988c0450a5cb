CREATE INDEX transcript_order IF NOT EXISTS
FOR (m:Transcript) ON (m.namespace, m.subject, m.thread, m.sequence)
