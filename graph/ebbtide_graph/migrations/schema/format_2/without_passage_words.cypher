DROP INDEX passage_words IF EXISTS
