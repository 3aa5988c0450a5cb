CREATE FULLTEXT INDEX event_also_named IF NOT EXISTS FOR (n:Event) ON EACH [n.also_named]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}}
