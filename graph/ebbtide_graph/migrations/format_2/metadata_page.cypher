MATCH (o:Observation) USING INDEX o:Observation(id)
WHERE o.id > $after
ORDER BY o.id LIMIT $limit
RETURN o.id AS id, coalesce(o.metadata_json, '{}') AS metadata_json
