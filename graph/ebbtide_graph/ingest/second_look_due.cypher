// An index cannot seek for <>, so this asks for what lies on either side.
UNWIND ['judged', 'unjudged'] AS kind
CALL (kind) {
  MATCH (m:Memory)
  USING INDEX SEEK m:Memory(namespace, kind, judge_version, last_observed_at, sequence)
  WHERE m.namespace = $namespace AND m.kind = kind AND m.judge_version < $first
    AND m.last_observed_at IS NOT NULL AND m.sequence IS NOT NULL
    AND ($after IS NULL OR [m.judge_version, m.last_observed_at, m.sequence] > $after)
  RETURN m
  ORDER BY m.namespace, m.kind, m.judge_version, m.last_observed_at, m.sequence LIMIT $limit
  UNION ALL
  MATCH (m:Memory)
  USING INDEX SEEK m:Memory(namespace, kind, judge_version, last_observed_at, sequence)
  WHERE m.namespace = $namespace AND m.kind = kind AND m.judge_version > $last
    AND m.last_observed_at IS NOT NULL AND m.sequence IS NOT NULL
    AND ($after IS NULL OR [m.judge_version, m.last_observed_at, m.sequence] > $after)
  RETURN m
  ORDER BY m.namespace, m.kind, m.judge_version, m.last_observed_at, m.sequence LIMIT $limit
}
RETURN m.id AS id
ORDER BY m.judge_version, m.last_observed_at, m.sequence LIMIT $limit
