UNWIND $rows AS row
MATCH (:Memory {id: row.id})<-[:ABSTRACTS]-+(abstraction)
WHERE abstraction.state <> 'retired'
SET abstraction.stale = true, abstraction.provisional = true, abstraction.revision = $revision
