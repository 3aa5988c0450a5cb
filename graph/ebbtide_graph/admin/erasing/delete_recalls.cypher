UNWIND $rows AS row
MATCH (recall:Recall {id: row.id})
DETACH DELETE recall
