UNWIND $rows AS row
MATCH (recall:Recall {id: row.id})
SET recall.helpful_ids = row.helpful_ids, recall.unhelpful_ids = row.unhelpful_ids
