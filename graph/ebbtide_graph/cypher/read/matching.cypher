// The latest observation of each memory that meets every condition.
UNWIND $ids AS id
MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
WHERE m.namespace = $namespace
CALL (m) {
  MATCH (m)<-[:SUPPORTS]-(o)
  WHERE all(condition IN $conditions WHERE any(property IN condition.properties WHERE
    CASE condition.operator
      WHEN 'in' THEN any(item IN [] + o[property] WHERE item IN condition.value)
      WHEN 'gt' THEN o[property] > condition.value
      WHEN 'gte' THEN o[property] >= condition.value
      WHEN 'lt' THEN o[property] < condition.value
      WHEN 'lte' THEN o[property] <= condition.value
    END))
  RETURN o ORDER BY o.observed_at DESC, o.sequence DESC LIMIT 1
}
RETURN id, o {.source, .thread, .metadata_json} AS shown
