CREATE INDEX event_action IF NOT EXISTS FOR (n:Event) ON (n.namespace, n.action, n.sequence)
