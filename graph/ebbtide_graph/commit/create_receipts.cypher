UNWIND $rows AS row
CREATE (receipt:Receipt)
SET receipt = row, receipt.revision = $revision
