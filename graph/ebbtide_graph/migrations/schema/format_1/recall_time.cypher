CREATE INDEX recall_time IF NOT EXISTS FOR (n:Recall) ON (n.namespace, n.at)
