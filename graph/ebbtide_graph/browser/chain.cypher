// Why did we stop believing this?
MATCH (:Memory {id: $id})-[:RETIRED_BY*0..]-(belief:Memory)
WITH DISTINCT belief
OPTIONAL MATCH (belief)-[pointer:RETIRED_BY|CONTRADICTS]-(other:Memory)
WHERE pointer:CONTRADICTS OR startNode(pointer) = belief
RETURN belief.text AS text, belief.valid_from AS since,
  coalesce(belief.valid_to, belief.expires_at) AS until,
  CASE WHEN belief:Retired THEN head(COLLECT {
    MATCH (belief)<-[:CHANGED]-(event:Event) WHERE event.action IN ['retire', 'expire', 'dissolve']
    RETURN event.reason ORDER BY event.sequence DESC
  }) END AS why, belief, pointer, other,
  COLLECT {
    MATCH evidence = (belief)<-[:SUPPORTS]-(seen:Observation)
    RETURN evidence ORDER BY seen.observed_at DESC LIMIT 3
  } AS latest_evidence
ORDER BY since, belief.opening_sequence
