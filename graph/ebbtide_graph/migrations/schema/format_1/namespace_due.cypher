CREATE INDEX namespace_due IF NOT EXISTS FOR (n:Namespace) ON (n.due_at)
