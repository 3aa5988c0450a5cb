// Recalls that helped are kept longer, since the self-check replays them.
LET crowded_from = head(COLLECT {
  MATCH (recall:Recall) USING INDEX SEEK recall:Recall(namespace, at)
  WHERE recall.namespace = $namespace AND recall.at IS NOT NULL
  RETURN recall.at ORDER BY recall.namespace DESC, recall.at DESC SKIP $most_recalls LIMIT 1
})
LET latest_run = head(COLLECT {
  MATCH (run:Run) USING INDEX SEEK run:Run(namespace, number)
  WHERE run.namespace = $namespace AND run.number > 0
  RETURN run.number ORDER BY run.namespace DESC, run.number DESC LIMIT 1
})
LET lapsed = COLLECT {
  MATCH (recall:Recall) USING INDEX SEEK recall:Recall(namespace, at)
  WHERE recall.namespace = $namespace AND recall.at <= $now - $shortest_life
    AND (recall.at <= crowded_from
      OR recall.at <= $now - CASE recall.helpful_ids WHEN [] THEN $life ELSE $long_life END)
  RETURN recall LIMIT $limit
} + COLLECT {
  MATCH (run:Run) USING INDEX SEEK run:Run(namespace, number)
  WHERE run.namespace = $namespace AND run.number > 0 AND run.idle
    AND (run.started_at <= $now - $long_life OR run.number <= latest_run - $most_runs)
    AND NOT EXISTS { (run)-[:MADE]->() }
  RETURN run LIMIT $limit
}
FOREACH (node IN lapsed | DELETE node)
WITH size(lapsed) AS count
RETURN count, EXISTS {
  MATCH (recall:Recall) USING INDEX SEEK recall:Recall(namespace, at)
  WHERE recall.namespace = $namespace AND recall.at IS NOT NULL
} AS more_to_come
