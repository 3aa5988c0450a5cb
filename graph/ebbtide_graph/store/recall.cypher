MATCH (recall:Recall {id: $id}) USING INDEX SEEK recall:Recall(id)
WHERE recall.namespace = $namespace
RETURN recall {.*, at: toString(recall.at)} AS recall
