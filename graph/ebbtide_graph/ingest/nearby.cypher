UNWIND $probes AS probe
CALL (probe) {
  MATCH (p:Passage)
    SEARCH p IN (
      VECTOR INDEX passage_meaning FOR probe.vector
      WHERE p.namespace = $namespace AND p.subject = probe.subject
        AND p.kind IN ['judged', 'piece'] AND p.valid_to > probe.at
      LIMIT $by_meaning
    )
  RETURN p
  UNION
  FILTER probe.keywords IS NOT NULL
  CALL db.index.fulltext.queryNodes('passage_terms', probe.keywords, {limit: 10 * $by_keyword})
  YIELD node AS p, score
  WHERE score > 0 AND p.namespace = $namespace AND p.subject = probe.subject
    AND p.kind IN ['judged', 'piece'] AND p.valid_to > probe.at
  RETURN p ORDER BY score DESC, p.word_count, p.valid_from DESC, p.text LIMIT $by_keyword
}
MATCH (p)-[:OF]->(m)
WITH probe.number AS number, m, max(vector.similarity.cosine(p.embedding, probe.vector)) AS score
RETURN number, m.id AS id, coalesce(m.first_wording, m.text) AS judged_text, m.reading AS reading,
  m.source AS source, m.thread AS thread, toString(m.last_observed_at) AS last_observed_at,
  m.key AS key, m.document AS document, 2 * score - 1 AS cosine
