// The beliefs that name each entity. Edges are read from an index, latest first, so that a name in
// thousands of notes costs no more than another. Its words find the notes where the reader missed it.
LET lane = {
  states: $states, starts_from: datetime($starts_from), starts_by: datetime($starts_by),
  ends_after: datetime($ends_after), ends_by: datetime($ends_by)
}
UNWIND $names AS name
LET key = name.key, starts_by = lane.starts_by, ends_after = lane.ends_after, ends_by = lane.ends_by
LET linked = COLLECT {
  UNWIND [true, false] AS leads
  RETURN COLLECT {
    WHEN $subject IS NULL THEN {
      MATCH (m)-[r:NAMES]->() USING INDEX SEEK r:NAMES(namespace, key, leads, ends, starts)
      WHERE r.namespace = $namespace AND r.key = key AND r.leads = leads
        AND ends_after < r.ends <= ends_by AND r.starts <= starts_by
      RETURN m
      ORDER BY r.namespace DESC, r.key DESC, r.leads DESC, r.ends DESC, r.starts DESC LIMIT $reach
    }
    ELSE {
      MATCH (m)-[r:NAMES]->() USING INDEX SEEK r:NAMES(namespace, key, subject, leads, ends, starts)
      WHERE r.namespace = $namespace AND r.key = key AND r.subject = $subject AND r.leads = leads
        AND ends_after < r.ends <= ends_by AND r.starts <= starts_by
      RETURN m
      ORDER BY r.namespace DESC, r.key DESC, r.subject DESC, r.leads DESC, r.ends DESC, r.starts DESC
      LIMIT $reach
    }
  }
}
LET worded = COLLECT {
  CALL db.index.fulltext.queryNodes('passage_terms', name.query, {limit: $reach}) YIELD node
  MATCH (node)-[:OF]->(m)
  WHERE m.namespace = $namespace AND ($subject IS NULL OR m.subject = $subject)
    AND m.kind <> 'abstraction' AND NOT m IN linked[0] + linked[1]
  RETURN DISTINCT m
}
RETURN key, COLLECT {
  UNWIND linked + [worded] AS memories
  CALL (memories, lane, key) {
    UNWIND memories AS m
    FILTER m.valid_to IS NULL OR m.valid_to > m.valid_from
    FILTER $conditions = [] OR EXISTS { MATCH (m)<-[:SUPPORTS]-(o) WHERE /* o meets $conditions */ }
    LET word = split(replace(replace(key, '-', ' '), '\t', ' '), ' ')[0]
    CALL (m, lane, word) {
      MATCH (m)<-[:OF]-(p) WHERE /* p is in lane */
      LIMIT 50
      LET cosine = coalesce(2 * vector.similarity.cosine(p.embedding, $vector) - 1, 0.0)
      RETURN p, cosine ORDER BY toLower(p.text) CONTAINS word DESC, cosine DESC, p.text LIMIT 1
    }
    RETURN m, p, cosine ORDER BY cosine DESC, p.valid_to DESC, p.valid_from DESC, m.sequence DESC
    LIMIT $limit
  }
  RETURN [
    m.id, p.text, cosine, [(m)-[r:NAMES]->() | [r.key, r.name, r.leads]], m.subject, m.source,
    [m.last_observed_at.epochMillis, m.sequence], m.forgotten,
    [(m)-[:CONTRADICTS]->(newer) | newer.id]
  ]
} AS beliefs
