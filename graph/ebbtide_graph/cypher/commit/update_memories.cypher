UNWIND $rows AS row
MATCH (m:Memory {id: row.id})
REMOVE m:$(row.old_labels)
SET m += row.properties, m:$(row.labels)
WITH m, row WHERE row.search_filters IS NOT NULL
MATCH (m)<-[:OF]-(passage)
SET passage += row.search_filters
