CREATE FULLTEXT INDEX passage_words IF NOT EXISTS FOR (p:Passage) ON EACH [p.text, p.scope]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}
