// How many passages hold each term. Counting all of them would read the whole namespace, so its
// sequence stands in for that: a new note takes two numbers.
MATCH (n:Namespace {name: $namespace})
UNWIND $queries AS query
CALL (query) {
  CALL db.index.fulltext.queryNodes('passage_terms', query[1], {limit: $most_counted}) YIELD node
  RETURN count(*) AS holders
}
RETURN query[0] AS term, holders, n.sequence / 2 AS size
