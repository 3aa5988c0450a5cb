UNWIND $ids AS id
MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
MATCH (m)<-[:SUPPORTS]-(o)
RETURN sum(/* size of o */) AS size
