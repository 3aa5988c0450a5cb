// What did we believe on a date?
WITH datetime($as_of) AS moment
MATCH (belief:Memory {namespace: $namespace})
WHERE belief.valid_from <= moment AND NOT belief:Abstraction
  AND coalesce(moment < belief.valid_to, true) AND coalesce(moment < belief.expires_at, true)
RETURN belief.text AS text, belief.valid_from AS since, belief.state AS state_now, belief
ORDER BY belief.importance DESC, since DESC LIMIT 100
