// Some memory names each entity, and spells it as the entity does.
MATCH (n:Entity)
WHERE ($namespace IS NULL OR n.namespace = $namespace)
  AND NOT EXISTS { MATCH (n)<-[naming:NAMES]-(:Memory) WHERE naming.name = n.name }
RETURN n.namespace AS namespace, collect(elementId(n)) AS ids
