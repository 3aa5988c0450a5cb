// The default, binary quantization, fails or hangs on filters that match fewer nodes than the limit.
CREATE VECTOR INDEX passage_meaning IF NOT EXISTS FOR (p:Passage) ON p.embedding
WITH [p.namespace, p.subject, p.state, p.kind, p.valid_from, p.valid_to]
OPTIONS {indexConfig: {`vector.dimensions`: $dimensions, `vector.quantization.type`: 'none'}}
