// The nearest passages by meaning and by words, and the memories one step from the best of them.
// The index filter has no OR, so an optional subject takes a branch of its own.
LET starts_from = datetime($starts_from), starts_by = datetime($starts_by),
  ends_after = datetime($ends_after), ends_by = datetime($ends_by)
LET near = COLLECT {
  WHEN $subject IS NULL THEN {
    MATCH (p:Passage)
      SEARCH p IN (VECTOR INDEX passage_meaning FOR $vector
        WHERE p.namespace = $namespace AND p.state IN $states
          AND p.valid_from >= starts_from AND p.valid_from <= starts_by
          AND p.valid_to > ends_after AND p.valid_to <= ends_by
        LIMIT $depth) SCORE AS score
    RETURN [p.memory_id, p.text, score] AS found
  }
  ELSE {
    MATCH (p:Passage)
      SEARCH p IN (VECTOR INDEX passage_meaning FOR $vector
        WHERE p.namespace = $namespace AND p.subject = $subject AND p.state IN $states
          AND p.valid_from >= starts_from AND p.valid_from <= starts_by
          AND p.valid_to > ends_after AND p.valid_to <= ends_by
        LIMIT $depth) SCORE AS score
    RETURN [p.memory_id, p.text, score] AS found
  }
}
LET worded = COLLECT {
  FILTER $keywords IS NOT NULL
  CALL db.index.fulltext.queryNodes('passage_terms', $keywords, {limit: $keyword_reach})
  YIELD node AS p, score
  WHERE score > 0 AND p.namespace = $namespace AND ($subject IS NULL OR p.subject = $subject)
    AND p.state IN $states
    AND starts_from <= p.valid_from <= starts_by AND ends_after < p.valid_to <= ends_by
  LIMIT 10 * $depth
  // BM25's allowance for length (k1 = 1.2, b = 0.75), against a typical passage of 25 words.
  WITH p, score * 2.2 / (1.3 + 0.9 * p.word_count / 25) AS score
  ORDER BY score DESC, p.valid_from DESC, p.text LIMIT $depth
  RETURN [p.memory_id, p.text, vector.similarity.cosine(p.embedding, $vector), score]
}
LET matched = [found IN near + worded | found[0]]
LET links = COLLECT {
  UNWIND [found IN near[..$seeds] + worded[..$seeds] | found[0]] + $also[..$seeds] AS id
  WITH DISTINCT id
  MATCH (seed:Memory {id: id})
  CALL (seed) {
    MATCH (seed)-[edge:ASSOCIATED]-(other)
    LIMIT 200
    // Meaning finds similar memories by itself, so their edges come last.
    RETURN edge, other ORDER BY edge.kind = 'similar', edge.strength DESC LIMIT $fan_out
  }
  RETURN [id, other.id, startNode(edge) = seed, edge.kind, edge.strength, edge.at.epochSeconds]
}
LET memories = COLLECT {
  UNWIND matched + [link IN links | link[1]] + $also AS id
  WITH DISTINCT id
  MATCH (found:Memory {id: id})
  UNWIND CASE found.state
    WHEN 'compressed' THEN COLLECT { MATCH (found)<-[:ABSTRACTS]-{0,4}(above) RETURN above }
    ELSE [found]
  END AS m
  WITH DISTINCT m
  LET passages = CASE WHEN NOT m.id IN matched THEN COLLECT {
    MATCH (m)<-[:OF]-(p)
    WHERE p.namespace = $namespace AND ($subject IS NULL OR p.subject = $subject)
      AND p.state IN $states
      AND starts_from <= p.valid_from <= starts_by AND ends_after < p.valid_to <= ends_by
    RETURN [m.id, p.text, vector.similarity.cosine(p.embedding, $vector)] LIMIT 200
  } ELSE [] END
  RETURN [
    passages, m.id, m.state, m.kind, m.source, m.thread,
    m.valid_from.epochSeconds, m.last_observed_at.epochSeconds,
    m.importance, m.priority, m.trust, m.contradiction, m.stability,
    m.reviewed_at.epochSeconds, m.last_used_at.epochSeconds, m.use_count, m.forgotten, m.stale,
    coalesce(m.reading CONTAINS '"foreign"', false),
    [(m)-[:CONTRADICTS]->(newer) | newer.id],
    CASE m.state WHEN 'compressed' THEN [(m)<-[:ABSTRACTS]-(parent) | parent.id] ELSE [] END,
    CASE m.kind WHEN 'abstraction' THEN COUNT { (m)-[:ABSTRACTS]->() } ELSE 0 END
  ]
}
RETURN near, worded, links, memories
