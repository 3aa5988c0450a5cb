MATCH (run:Run {id: $row.id})
SET run += $row
