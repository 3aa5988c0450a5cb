MATCH (receipt:Receipt) USING INDEX SEEK receipt:Receipt(namespace, request_id)
WHERE receipt.namespace = $namespace AND receipt.request_id > $after
  AND coalesce(receipt.revision, 0) <= $revision
RETURN properties(receipt) AS receipt
ORDER BY receipt.namespace, receipt.request_id LIMIT $limit
