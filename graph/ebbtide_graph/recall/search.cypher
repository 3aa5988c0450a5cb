// The nearest passages by meaning and by words, and the memories one step from the best of them.
// Each lane has its own states and depth, so that talk cannot crowd out beliefs.
LET lanes = [lane IN $lanes | lane {
  .*, starts_from: datetime(lane.starts_from), starts_by: datetime(lane.starts_by),
  ends_after: datetime(lane.ends_after), ends_by: datetime(lane.ends_by)
}]
LET by_words = COLLECT {
  FILTER $keywords <> ''
  CALL db.index.fulltext.queryNodes('passage_terms', $keywords, {limit: $keyword_reach})
  YIELD node AS p, score
  WHERE score > 0 AND p.namespace = $namespace AND ($subject IS NULL OR p.subject = $subject)
  LET number = head([lane IN lanes WHERE /* p is in lane */ | lane.number])
  FILTER number IS NOT NULL
  LIMIT $keyword_depth
  // BM25's allowance for length (k1 = 1.2, b = 0.75), against a typical passage of 25 words.
  WITH p, number, score * 2.2 / (1.3 + 0.9 * p.word_count / 25) AS score
  RETURN [number, p, score] ORDER BY score DESC, p.valid_from DESC, p.text
}
LET found = COLLECT {
  UNWIND lanes AS lane
  // A search of the vector index is dear even when nothing passes its filter.
  LET is_held = EXISTS {
    UNWIND lane.states AS state
    MATCH (m:Memory {namespace: $namespace, state: state}) USING INDEX SEEK m:Memory(namespace, state)
  }
  // The index filter has no OR, so an optional subject takes a branch of its own.
  LET near = COLLECT {
    WHEN is_held AND $subject IS NULL THEN {
      MATCH (p:Passage)
        SEARCH p IN (VECTOR INDEX passage_meaning FOR $vector
          WHERE p.namespace = $namespace AND p.state IN lane.states
            AND p.valid_from >= lane.starts_from AND p.valid_from <= lane.starts_by
            AND p.valid_to > lane.ends_after AND p.valid_to <= lane.ends_by
          LIMIT $depth) SCORE AS score
      RETURN [p.memory_id, p.text, score] AS found
    }
    WHEN is_held THEN {
      MATCH (p:Passage)
        SEARCH p IN (VECTOR INDEX passage_meaning FOR $vector
          WHERE p.namespace = $namespace AND p.subject = $subject AND p.state IN lane.states
            AND p.valid_from >= lane.starts_from AND p.valid_from <= lane.starts_by
            AND p.valid_to > lane.ends_after AND p.valid_to <= lane.ends_by
          LIMIT $depth) SCORE AS score
      RETURN [p.memory_id, p.text, score] AS found
    }
  }[..lane.depth]
  LET worded = [each IN [each IN by_words WHERE each[0] = lane.number][..lane.depth] |
    [each[1].memory_id, each[1].text, vector.similarity.cosine(each[1].embedding, $vector), each[2]]
  ]
  RETURN [near, worded, [each IN near[..lane.seeds] + worded[..lane.seeds] | each[0]]]
}
LET matched = reduce(ids = [], lane IN found | ids + [each IN lane[0] + lane[1] | each[0]])
LET links = COLLECT {
  UNWIND reduce(ids = $also[..lanes[0].seeds], lane IN found | ids + lane[2]) AS id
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
  MATCH (first:Memory {id: id})
  // With what answers in its place: its abstractions, its successor, or a turn's claims.
  UNWIND CASE first.state
    WHEN 'compressed' THEN COLLECT { MATCH (first)<-[:ABSTRACTS]-{0,4}(above) RETURN above }
    WHEN 'retired' THEN [first] + COLLECT {
      MATCH (first)-[:RETIRED_BY]->{1,32}(head) WHERE head.state <> 'retired' RETURN head LIMIT 1
    }
    WHEN 'transcript' THEN [first] + [(first)<-[:SAID_IN|QUOTES]-(claim) | claim][..4]
    ELSE [first]
  END AS m
  WITH DISTINCT m
  LET passages = CASE WHEN NOT m.id IN matched THEN COLLECT {
    MATCH (m)<-[:OF]-(p)
    WHERE p.namespace = $namespace AND ($subject IS NULL OR p.subject = $subject)
      AND any(lane IN lanes WHERE /* p is in lane */)
    RETURN [m.id, p.text, vector.similarity.cosine(p.embedding, $vector)] LIMIT 200
  } ELSE [] END
  RETURN [
    passages, m.id, m.state, m.kind, m.source, m.thread,
    m.valid_from.epochSeconds, m.last_observed_at.epochSeconds, m.valid_to.epochSeconds,
    m.occurs_at.epochSeconds, m.occurs_until.epochSeconds,
    m.importance, m.priority, m.trust, m.contradiction, m.stability,
    m.reviewed_at.epochSeconds, m.last_used_at.epochSeconds, m.use_count, m.forgotten, m.stale,
    // Of a long note's thousands of claims, ranking needs only which kinds there are.
    CASE WHEN size(m.reading) > 2000 THEN '{"topic":null,"claims":[' + substring(reduce(
      claims = '', kind IN ['state', 'event', 'tentative', 'log', 'foreign', 'talk'] | claims +
        CASE WHEN m.reading CONTAINS '"' + kind + '"' THEN ',[0,1,"' + kind + '"]' ELSE '' END
    ), 1) + ']}' ELSE m.reading END,
    [(m)-[:CONTRADICTS]->(newer) | newer.id],
    CASE m.state WHEN 'compressed' THEN [(m)<-[:ABSTRACTS]-(parent) | parent.id] ELSE [] END,
    CASE m.kind WHEN 'abstraction' THEN COUNT { (m)-[:ABSTRACTS]->() } ELSE 0 END,
    CASE m.state
      WHEN 'retired' THEN COLLECT { MATCH (m)-[:RETIRED_BY]->{1,32}(later) RETURN later.id }
      ELSE []
    END,
    CASE m.state
      WHEN 'transcript' THEN [(m)<-[edge:SAID_IN|QUOTES]-(claim) | [
        claim.id, type(edge) = 'SAID_IN', claim.state, claim.forgotten,
        coalesce(claim.valid_to, claim.expires_at).epochSeconds
      ]]
      ELSE []
    END
  ]
}
RETURN [lane IN found | lane[..2]] AS lanes, links, memories
