MATCH (recall:Recall) USING INDEX SEEK recall:Recall(namespace, at)
WHERE recall.namespace = $namespace AND recall.at >= $since
RETURN recall.id AS id, recall.query AS query, recall.hit_ids + recall.reached_from AS memory_ids
