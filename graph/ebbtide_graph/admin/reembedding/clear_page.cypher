MATCH (store:Store {id: 'ebbtide'})
SET store.reembedded_to = last($ids)
WITH store
UNWIND $ids AS id
MATCH (:Memory {id: id})<-[:OF]-(passage)
DETACH DELETE passage
