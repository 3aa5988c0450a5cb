CREATE CONSTRAINT receipt_request IF NOT EXISTS
FOR (n:Receipt) REQUIRE (n.namespace, n.request_id) IS UNIQUE
