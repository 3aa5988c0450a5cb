UNWIND $rows AS row
MATCH (erasure:Erasure {id: row.id})
SET erasure.selector_json = row.selector_json
