// Those whose worker has died come first, then those that have waited longest.
LET abandoned = COLLECT {
  MATCH (n:Namespace) WHERE n.lease_until < timestamp() AND n.closed IS NULL
  RETURN n.name LIMIT $limit
}
LET due = COLLECT {
  MATCH (n:Namespace)
  WHERE n.due_at <= $now AND n.lease_until IS NULL AND n.closed IS NULL
    AND CASE
      WHEN n.loop_written_at IS NULL THEN coalesce(n.loop_rests_until <= $now, true)
      ELSE n.loop_written_at <= timestamp() - $quiet_ms OR n.due_at <= $overdue_from
    END
  RETURN n.name ORDER BY n.due_at LIMIT $limit
}
RETURN abandoned + due AS names
