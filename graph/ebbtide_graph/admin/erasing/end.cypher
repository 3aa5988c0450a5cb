CALL () {
  MATCH (recall:Recall) USING INDEX SEEK recall:Recall(namespace, at)
  WHERE recall.namespace = $namespace AND recall.at IS NOT NULL AND recall.subject = $subject
  DELETE recall
}
MATCH (erasure:Erasure {id: $id})
DELETE erasure
