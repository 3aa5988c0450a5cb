DROP INDEX passage_meaning IF EXISTS
