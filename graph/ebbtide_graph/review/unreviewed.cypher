// Those of these decisions that still stand, and are the last word on their pair.
UNWIND $ids AS id
MATCH (event:Event {id: id})-[:CHANGED]->(m) USING INDEX SEEK event:Event(id)
WHERE m.namespace = $namespace
  AND CASE
    WHEN event.action = 'dispute' THEN EXISTS {
      (m)-[:CONTRADICTS]->(other)
      WHERE other.id = event.evidence_id
        AND none(side IN [m, other] WHERE coalesce(side.expires_at <= $now, false))
    }
    WHEN event.evidence_id STARTS WITH 'obs_' THEN EXISTS {
      MATCH (merged:Observation {id: event.evidence_id}) USING INDEX SEEK merged:Observation(id)
      WHERE merged.memory_id = m.id
        AND EXISTS { (m)<-[:SUPPORTS]-(o) WHERE o.fingerprint <> merged.fingerprint }
    }
    ELSE EXISTS {
      (m)-[pointer:RETIRED_BY]->(other)
      WHERE other.id = event.evidence_id AND pointer.kind IN ['judge', 'cascade', 'repeat']
    }
  END
  AND NOT EXISTS {
    (m)<-[:CHANGED]-(later)
    WHERE later.sequence > event.sequence AND later.evidence_id = event.evidence_id
      AND later.action IN [event.action, 'confirm', 'confirm_merge']
  }
RETURN id
