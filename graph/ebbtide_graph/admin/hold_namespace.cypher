// Takes the lock of every commit, and leaves the revision alone.
MATCH (n:Namespace {name: $namespace})
SET n.lock = true
REMOVE n.lock
WITH n
RETURN properties(n) AS properties
