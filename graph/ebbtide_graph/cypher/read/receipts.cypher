UNWIND $ids AS id
MATCH (receipt:Receipt {namespace: $namespace, request_id: id})
RETURN properties(receipt) AS receipt
