// A reader can see part of a commit. Taking the lock waits until all of it is there.
MATCH (n:Namespace {name: $namespace})
SET n.lock = true
REMOVE n.lock
RETURN n.sequence AS sequence, n.closed AS closed
