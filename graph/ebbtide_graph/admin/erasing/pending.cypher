MATCH (erasure:Erasure)
RETURN properties(erasure) AS erasure
