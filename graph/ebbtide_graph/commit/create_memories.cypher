UNWIND $rows AS row
CREATE (m:Memory:$(row.labels))
SET m = row.properties, m.revision = $revision
FOREACH (name IN keys(row.times) | SET m[name] = datetime(row.times[name]))
