UNWIND $rows AS row
MERGE (receipt:Receipt {namespace: $namespace, request_id: row.request_id})
SET receipt = row, receipt.revision = $revision
