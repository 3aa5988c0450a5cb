UNWIND $rows AS row
MATCH (m:Memory {id: row.id})
REMOVE m:$(row.old_labels)
SET m += row.properties, m.revision = $revision, m:$(row.labels)
FOREACH (name IN keys(row.times) | SET m[name] = datetime(row.times[name]))
WITH m, row.search_filters AS filters WHERE filters IS NOT NULL
MATCH (m)<-[:OF]-(passage)
SET passage += filters {
  .*, valid_from: datetime(filters.valid_from), valid_to: datetime(filters.valid_to)
}
