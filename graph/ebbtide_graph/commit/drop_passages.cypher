UNWIND $rows AS row
MATCH (:Memory {id: row.memory_id})<-[:OF]-(passage {fingerprint: row.fingerprint})
DETACH DELETE passage
