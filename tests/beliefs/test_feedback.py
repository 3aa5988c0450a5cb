"""Use, feedback and forgetting, as they show in a memory's standing and in recall."""

import pytest

from ebbtide.errors import NotFoundError

PRINTERS = [f"The {place} has a colour printer." for place in ("lobby", "library", "workshop")]


def ranking(memory):
    return [hit.memory.id for hit in memory.recall("Where is a colour printer?", peek=True)]


def strengths(cypher, memory, kind):
    rows = cypher(
        "MATCH (:Memory {namespace: $namespace})-[e:ASSOCIATED {kind: $kind}]->() "
        "RETURN e.strength AS s",
        namespace=memory.namespace,
        kind=kind,
    )
    return [row["s"] for row in rows]


def test_a_recall_is_a_use_and_a_peek_is_not(memory, service, clock):
    note = memory.remember(PRINTERS[0]).memory
    clock.advance(days=60)
    faded = memory.get(note.id).retrievability

    assert memory.recall("colour printer", peek=True).recall_id == ""
    service.run(service.context.usage.flush())
    assert memory.get(note.id).use_count == 0

    memory.recall("colour printer")
    service.run(service.context.usage.flush())
    used = memory.get(note.id)
    assert used.use_count == 1
    assert faded < 0.9 < used.retrievability


def test_feedback_moves_trust_and_ranking(memory):
    memory.remember_many([{"text": text, "judge": False} for text in PRINTERS])
    first, _, last = ranking(memory)
    for _ in range(3):
        [liked] = memory.feedback(last, helpful=True)
        [disliked] = memory.feedback(first, helpful=False)

    assert disliked.trust < 0.5 < liked.trust
    assert ranking(memory).index(last) < ranking(memory).index(first)


def test_retried_feedback_applies_once(memory):
    note = memory.remember(PRINTERS[0]).memory
    once, twice = (memory.feedback(note.id, helpful=True, request_id="f") for _ in range(2))

    assert once[0].trust == twice[0].trust > note.trust


def test_memories_that_help_together_grow_an_association(memory, cypher):
    memory.remember_many([{"text": text, "judge": False} for text in PRINTERS[:2]])
    seen = []
    for _ in range(2):
        rated = memory.feedback(memory.recall("Where is a colour printer?").recall_id, helpful=True)
        seen += strengths(cypher, memory, "used_together")

    assert len(rated) == 2
    assert 0 < seen[0] < seen[1]
    with pytest.raises(NotFoundError):
        memory.feedback("rec_missing", helpful=True)


def test_an_edge_that_brought_in_an_unhelpful_hit_weakens(memory, cypher):
    printer = memory.remember(PRINTERS[0]).memory
    stray = memory.remember("Lunch is served at noon.").memory
    memory.link(printer.id, stray.id)

    assert stray.id in [hit.memory.id for hit in memory.recall("Where is a colour printer?")]
    memory.feedback(stray.id, helpful=False)

    assert strengths(cypher, memory, "link") == [pytest.approx(0.6)]


def test_a_forgotten_memory_ranks_last_at_once_until_restored(memory):
    memory.remember_many([{"text": text, "judge": False} for text in PRINTERS])
    top = ranking(memory)[0]
    forgotten = memory.forget(top, reason="It jams.")

    assert ranking(memory)[2] == top
    assert (forgotten.state, forgotten.importance) == ("active", pytest.approx(0.3))
    assert [(each.action, each.reason) for each in memory.history(top)[0].events] == [
        ("forget", "It jams.")
    ]
    assert memory.restore(top).importance == 0.5
