UNWIND $ids AS id
MATCH (receipt:Receipt {namespace: $namespace, request_id: id})
USING INDEX SEEK receipt:Receipt(namespace, request_id)
RETURN properties(receipt) AS receipt
