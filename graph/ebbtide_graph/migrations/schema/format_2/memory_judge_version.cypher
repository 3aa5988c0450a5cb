CREATE INDEX memory_judge_version IF NOT EXISTS
FOR (n:Memory) ON (n.namespace, n.kind, n.judge_version, n.last_observed_at, n.sequence)
