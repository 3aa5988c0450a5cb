MATCH (recall:Recall {id: $id}) USING INDEX recall:Recall(id)
WHERE recall.namespace = $namespace
RETURN recall {.*, at: toString(recall.at)} AS recall
