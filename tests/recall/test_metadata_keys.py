"""A metadata key is the caller's text, so it can be filtered on and erased like any other."""


def test_nothing_that_a_caller_wrote_becomes_a_name_in_neo4j(memory, cypher):
    metadata = {"quokka@example.org": "quokka", "quokka`s size": 3, "list": ["quokka", "b"]}
    labels = dict.fromkeys(("source", "subject", "thread", "key", "request_id"), "quokka")
    memory.remember("The quokka has a ticket.", metadata=metadata, **labels)
    memory.remember("Another ticket.", metadata={"a": "quokka", "b": 3}, judge=False)

    for where in (
        {"quokka@example.org": "quokka"},
        {"quokka`s size": {"gte": 3}, "list": "b"},
        {"source": "quokka"},
    ):
        assert [each.text for each in memory.list(where=where)] == ["The quokka has a ticket."]
    assert not list(memory.list(where={"quokka, unknown": "quokka"}))
    assert not list(memory.list(where={"text": "Another ticket."}))
    assert cypher(
        "MATCH (o:Observation {namespace: $namespace}) "
        "WHERE o['metadata_' + coll.indexOf(o.metadata_keys, 'b')] = 3 RETURN o.text AS text",
        namespace=memory.namespace,
    ) == [{"text": "Another ticket."}]
    assert memory.erase(where={"quokka@example.org": "quokka"}).memories == 1

    for names in ("propertyKeys", "labels", "relationshipTypes"):
        assert "quokka" not in str(cypher(f"CALL db.{names}()"))
