"""A store that another judge filled comes to believe what the present judge would have."""

from datetime import timedelta

import pytest

from ebbtide.models.judge.verdicts import Relation, Verdict
from ebbtide_graph.ingest.second_look import adopt_judge

ALDER, BIRCH, CEDAR = (f"The build host is {each}." for each in ("alder", "birch", "cedar"))
OPENS, OPENS_AGAIN = "The office opens at eight in the morning.", "The office opens at 8 am."
TEA, CAT = "Mira drinks green tea.", "Mira has a grey cat."
NOTES = [ALDER, OPENS, TEA, BIRCH, CAT, OPENS_AGAIN, CEDAR]


@pytest.fixture
def misjudging(service, monkeypatch, clock):
    """Writes notes a day apart under an earlier judge, which gives one verdict on every pair."""

    def write(client, notes, relation, **options):
        async def compare(pairs, look):
            return [Verdict(relation, 0.9) for _ in pairs]

        with monkeypatch.context() as patch:
            patch.setattr(service.context.judge, "version", "earlier")
            patch.setattr(service.context.judge, "compare", compare)
            ids = []
            for text in notes:
                clock.advance(days=1)
                ids.append(client.remember(text, **options).memory.id)
            client.maintain()
        return ids

    return write


def beliefs(client):
    return {each.text: len(each.disputed_by) for each in client.list()}


def undo_all(client, report):
    for run in reversed(report.runs):
        client.undo(run.id)


@pytest.mark.parametrize("relation", [Relation.DISPUTES, Relation.COMPATIBLE, Relation.SUPERSEDES])
def test_upkeep_reaches_the_beliefs_of_a_fresh_start_and_then_rests(memory, misjudging, relation):
    notes = [x for x in NOTES if relation is not Relation.SUPERSEDES or x != OPENS_AGAIN]
    ids = misjudging(memory, notes, relation)
    before = beliefs(memory)
    assert memory.maintain(dry_run=True).changed
    assert beliefs(memory) == before
    memory.maintain()

    assert before != beliefs(memory) == {OPENS: 0, TEA: 0, CAT: 0, CEDAR: 0}
    assert [memory.get(each).text for each in ids] == notes
    assert memory.get(ids[0]).retired_by == ids[3]
    assert not memory.maintain().runs
    assert not memory.check().violations


@pytest.mark.parametrize("relation", [Relation.DISPUTES, Relation.COMPATIBLE, Relation.SUPERSEDES])
def test_an_undone_look_is_not_done_again(memory, misjudging, cypher, relation):
    misjudging(memory, [ALDER, OPENS, TEA, BIRCH, CAT, OPENS_AGAIN], relation)
    before = beliefs(memory)
    undo_all(memory, memory.maintain())
    assert beliefs(memory) == before

    cypher("MATCH (m:Memory {namespace: $name}) SET m.judge_version = ''", name=memory.namespace)
    memory.maintain()
    assert beliefs(memory) == before
    assert not memory.check().violations


def test_what_a_false_dispute_took_away_comes_back(memory, misjudging, service, monkeypatch, clock):
    tea, cat = misjudging(memory, [TEA, CAT], Relation.DISPUTES)
    with monkeypatch.context() as patch:
        patch.setattr(service.context.judge, "version", "earlier")
        memory.feedback(cat, helpful=True)
        memory.maintain()
    assert memory.get(tea).retired_by == cat

    memory.maintain()
    assert beliefs(memory) == {TEA: 0, CAT: 0}
    assert "second look" in memory.history(tea)[0].events[-1].reason


def test_what_callers_decided_stands(memory, misjudging):
    tea, cat, alder, _ = misjudging(memory, [TEA, CAT, ALDER, BIRCH], Relation.DISPUTES)
    memory.resolve(cat, tea)
    memory.restore(alder)
    memory.maintain()

    assert beliefs(memory) == {CAT: 0, ALDER: 0, BIRCH: 0}


def test_a_repeat_that_a_filter_tells_apart_stays(memory, misjudging):
    misjudging(memory, [OPENS], Relation.DISPUTES)
    misjudging(memory, [OPENS_AGAIN], Relation.DISPUTES, metadata={"site": "York"})
    memory.maintain()

    assert beliefs(memory) == {OPENS: 0, OPENS_AGAIN: 0}


def test_a_late_note_can_interrupt_two_memories_that_were_merged(memory, misjudging, clock):
    first, repeat = misjudging(memory, [OPENS, OPENS_AGAIN], Relation.COMPATIBLE)
    memory.maintain()
    assert memory.get(repeat).retired_by == first

    between = clock.now - timedelta(hours=12)
    late = memory.remember("The office opens at ten in the morning.", observed_at=between).memory

    assert [each.id for each in memory.list()] == [repeat]
    assert (memory.get(first).retired_by, late.retired_by) == (late.id, repeat)
    assert not memory.check().violations


def test_a_new_judge_wakes_a_namespace_that_had_nothing_due(memory, service, cypher, clock):
    def is_due():
        query = "MATCH (n:Namespace {name: $name}) RETURN n.due_at <= $now AS due"
        return bool(cypher(query, name=memory.namespace, now=clock.now)[0]["due"])

    def adopt(version):
        service.run(adopt_judge(service.context.store, version, clock.now))

    adopt("earlier")
    memory.remember(TEA)
    memory.maintain()
    adopt("earlier")
    assert not is_due()
    adopt(service.context.judge.version)
    assert is_due()
