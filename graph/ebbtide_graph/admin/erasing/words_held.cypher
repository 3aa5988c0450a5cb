// The words that a wording which is staying also holds.
UNWIND $words AS word
CALL (word) {
  FILTER word.query IS NOT NULL
  CALL db.index.fulltext.queryNodes('passage_terms', word.query, {limit: $depth})
  YIELD node AS p, score
  WHERE score > 0 AND p.namespace = $namespace AND p.kind <> 'abstraction'
    AND NOT p.memory_id + p.fingerprint IN $leaving AND toLower(p.text) CONTAINS word.text
  RETURN p LIMIT 1
}
RETURN word.text AS word
