UNWIND $rows AS row
MATCH (m:Memory {id: row.memory_id})
CREATE (o:Observation)-[:SUPPORTS]->(m)
SET o = row {.*, observed_at: datetime(row.observed_at), recorded_at: datetime(row.recorded_at)}
