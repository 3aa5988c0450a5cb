// No chain of retirement pointers runs in a circle.
MATCH (last:Memory)
WHERE ($namespace IS NULL OR last.namespace = $namespace) AND NOT EXISTS { (last)-[:RETIRED_BY]->() }
MATCH (last)<-[:RETIRED_BY]-+(link)
// Walking back from the ends costs one step for each link. What it never reaches has no end.
WITH collect(link.id) AS ending
MATCH (n:Memory)-[:RETIRED_BY]->()
WHERE ($namespace IS NULL OR n.namespace = $namespace) AND NOT n.id IN ending
RETURN n.namespace AS namespace, collect(DISTINCT n.id) AS ids
