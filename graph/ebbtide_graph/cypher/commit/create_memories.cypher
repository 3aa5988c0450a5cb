UNWIND $rows AS row
CREATE (m:Memory:$(row.labels))
SET m = row.properties
