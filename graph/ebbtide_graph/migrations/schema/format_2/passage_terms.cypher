CREATE FULLTEXT INDEX passage_terms IF NOT EXISTS FOR (p:Passage) ON EACH [p.terms]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}}
