CREATE (erasure:Erasure)
SET erasure = $erasure
