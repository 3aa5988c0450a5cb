// What some memories name, and for each name, short form and phrase: its longer forms and twins.
LET named = COLLECT {
  UNWIND $ids AS id
  MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
  WHERE m.namespace = $namespace
  RETURN [id, [(m)-[r:NAMES]->() | [r.key, r.name, r.leads]]]
}
LET matched = COLLECT {
  UNWIND $phrases AS phrase
  MATCH (e:Entity {namespace: $namespace, key: phrase}) USING INDEX SEEK e:Entity(namespace, key)
  RETURN phrase
}
RETURN named, COLLECT {
  UNWIND reduce(keys = $keys + matched, each IN named | keys + [name IN each[1] | name[0]]) AS whole
  UNWIND [end IN range(1, size(whole))
    WHERE end = size(whole) OR (substring(whole, end, 1) = ' ' AND NOT whole CONTAINS '\t')
    | left(whole, end)
  ] AS key
  WITH DISTINCT key
  RETURN [key, COLLECT {
    CALL (key) {
      MATCH (e:Entity {namespace: $namespace, key: key}) USING INDEX SEEK e:Entity(namespace, key)
      RETURN e
      UNION
      LET start = key + CASE WHEN key ENDS WITH '\t' THEN '' ELSE ' ' END
      MATCH (e:Entity) USING INDEX SEEK e:Entity(namespace, key)
      WHERE e.namespace = $namespace AND e.key STARTS WITH start
      RETURN e LIMIT $forms_read
    }
    WITH e, e.key AS form
    WHERE $subject IS NULL OR EXISTS {
      MATCH ()-[r:NAMES]->() USING INDEX SEEK r:NAMES(namespace, key, subject, leads, ends, starts)
      WHERE r.namespace = $namespace AND r.key = form AND r.subject = $subject
        AND r.leads IS NOT NULL AND r.ends IS NOT NULL AND r.starts IS NOT NULL
    }
    RETURN [form, e.name] LIMIT $most_forms + 1
  }, COLLECT {
    MATCH ()-[r:NAMES]->() USING INDEX SEEK r:NAMES(namespace, twin)
    WHERE r.namespace = $namespace AND r.twin = key AND ($subject IS NULL OR r.subject = $subject)
    LIMIT $most_twins
    RETURN DISTINCT [r.key, r.is_same, r.ends > datetime($ends_after)]
  }]
} AS families
