UNWIND $rows AS row
MATCH (:Memory {id: row.id})<-[:OF]-(p {fingerprint: row.fingerprint, position: row.position})
SET p += row.properties
REMOVE p.scope
