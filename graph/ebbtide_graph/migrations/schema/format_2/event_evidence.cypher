CREATE INDEX event_evidence IF NOT EXISTS FOR (n:Event) ON (n.evidence_id)
