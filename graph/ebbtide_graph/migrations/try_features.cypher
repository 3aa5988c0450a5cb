// Only a server that has all that Ebbtide needs can parse this.
MATCH (p:Passage)
  SEARCH p IN (VECTOR INDEX passage_meaning FOR $vector
               WHERE p.namespace = '' AND p.state IN $states LIMIT 1)
RETURN coll.indexOf($states, p.state) AS position
