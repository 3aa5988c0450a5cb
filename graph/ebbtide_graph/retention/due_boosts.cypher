// Those that keep helping, and with $boosted_before the trusted that have waited their turn.
LET helping = COLLECT {
  MATCH (m:Memory {namespace: $namespace, standing: 'helping'})
  USING INDEX SEEK m:Memory(namespace, standing)
  RETURN m.id LIMIT $skip + $limit
}
LET trusted = COLLECT {
  FILTER $boosted_before IS NOT NULL
  MATCH (m:Memory {namespace: $namespace, standing: 'trusted'})
  USING INDEX SEEK m:Memory(namespace, standing)
  WHERE m.state = 'active' AND $above < m.priority < 1
  RETURN m
}
LET waiting = [m IN trusted WHERE m.boosted_at IS NULL OR m.boosted_at <= $boosted_before | m.id]
RETURN (helping + waiting)[$skip..$skip + $limit] AS ids, head(COLLECT {
  UNWIND trusted AS m
  FILTER m.boosted_at > $boosted_before
  RETURN toString(min(m.boosted_at) + $interval)
}) AS next_due_at
