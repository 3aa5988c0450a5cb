UNWIND range(0, size($vectors) - 1) AS number
LET vector = $vectors[number]
RETURN COLLECT {
  MATCH (p:Passage)
    SEARCH p IN (VECTOR INDEX passage_meaning FOR vector
      WHERE p.namespace = $namespace AND p.subject = $subject AND p.kind = 'judged'
        AND p.state = 'active'
      LIMIT $limit) SCORE AS score
  FILTER 2 * score - 1 >= $least_cosine
  RETURN p.memory_id
} AS ids
ORDER BY number
