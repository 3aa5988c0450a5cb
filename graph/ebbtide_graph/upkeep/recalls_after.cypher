MATCH (recall:Recall) USING INDEX SEEK recall:Recall(namespace, at)
WHERE recall.namespace = $namespace AND recall.at > $after AND NOT recall.filtered
ORDER BY recall.namespace DESC, recall.at DESC LIMIT $limit
RETURN recall {.*, at: toString(recall.at)} AS recall
