CREATE INDEX passage_fingerprint IF NOT EXISTS FOR (n:Passage) ON (n.fingerprint)
