"""What a call reads from Neo4j follows from what it answers, not from what its namespace holds."""

import json
from dataclasses import replace

import neo4j
import pytest

from ebbtide.reading.claims import Claim, ClaimKind, Reading, kind_of
from ebbtide.recall import answering
from ebbtide_graph import store
from ebbtide_graph.admin import erasing
from ebbtide_graph.database import Database
from ebbtide_graph.records import EdgeType
from ebbtide_graph.statements import statement

PADDING = "#" * 4000


@pytest.fixture
def reads(monkeypatch):
    """The name and the rows of each statement that runs outside a commit."""
    found, run = [], Database._run_alone

    async def watched(self, access, name, parameters):
        rows = await run(self, access, name, parameters)
        found.append((name, rows))
        return rows

    monkeypatch.setattr(Database, "_run_alone", watched)
    return found


def paddings(reads):
    count = str(reads).count(PADDING)
    reads.clear()
    return count


def test_a_reply_that_holds_five_memories_does_not_read_forty(memory, reads, monkeypatch):
    metadata = {"team": "ops", "padding": PADDING}
    told = memory.remember_many(
        {"text": f"Gauge {n} is dry.", "metadata": metadata, "judge": False} for n in range(40)
    )
    monkeypatch.setattr(store, "FEW", 2)
    for module in ("recall.answering", "beliefs.listing"):
        monkeypatch.setattr(f"ebbtide.{module}.PAGE_BYTES", 5 * len(PADDING))
    reads.clear()

    # With a filter, a memory comes with the observation that matched.
    for options in ({}, {"max_tokens": 5000}, {"where": {"team": "ops"}}):
        hits = memory.recall("Which gauge is dry?", 1000, **options)
        assert hits.cut and len(hits) == 5
        assert paddings(reads) <= 10
    for options in ({}, {"where": {"team": "ops"}}):
        listed = memory.list(**options)
        next(listed)
        assert paddings(reads) <= 10
    assert not memory.recall("Which gauge is dry?", 4).cut
    assert [each.id for each in memory.list()] == [each.memory.id for each in told]


def test_ranking_gets_the_kinds_of_a_long_reading_and_not_its_claims(memory, cypher, service):
    claims = (*(Claim(n, n + 1, ClaimKind.TALK) for n in range(500)), Claim(0, 9, ClaimKind.EVENT))
    cypher(
        "MATCH (m:Memory {id: $id}) SET m.reading = $reading",
        id=memory.remember("The gauge ran dry.").memory.id,
        reading=Reading("", claims).stored,
    )
    question = answering.Question(namespace=memory.namespace, query="Which gauge ran dry?")

    gatherer = service.run(answering.gatherer_for(service.context, question))
    [found] = service.run(gatherer.gather(10)).candidates.values()

    assert [kind for _, _, kind in json.loads(found.facts.reading)["claims"]] == ["event", "talk"]
    assert kind_of(found.facts.reading) is ClaimKind.EVENT


def test_a_long_history_takes_a_few_statements_a_page(memory, reads, monkeypatch):
    told = memory.remember_many(
        {"text": f"The level is {n}.", "key": "level", "judge": False} for n in range(60)
    )
    monkeypatch.setattr("ebbtide.beliefs.history.PERIODS_PER_PAGE", 25)
    reads.clear()

    periods = memory.history(told[30].memory.id)

    assert len([name for name, _ in reads if name.startswith(("store/", "beliefs/"))]) == 3 * 5
    assert [x.observations[0].id for x in periods] == [each.observation.id for each in told]
    assert all(each.reason and each.events for each in periods[:-1]) and not periods[-1].reason
    monkeypatch.setattr("ebbtide.beliefs.history.READ_TOGETHER", 1)
    assert [replace(x, memory=x.memory.id) for x in memory.history(told[0].memory.id)] == [
        replace(x, memory=x.memory.id) for x in periods
    ]


def test_an_erasure_reads_old_questions_once_and_not_for_each_page(
    memory, reads, clock, monkeypatch
):
    memory.remember_many(
        {"text": f"Locker {n} is Ana's.", "subject": "ana", "judge": False} for n in range(4)
    )
    memory.remember("The kiln is cold.", judge=False)
    memory.recall("Is the kiln cold?", subject="")
    clock.advance(hours=1)
    monkeypatch.setattr(erasing, "MEMORIES_PER_PAGE", 1)
    reads.clear()

    assert memory.erase(subject="ana").memories == 4
    assert sum(len(rows) for name, rows in reads if name == "admin/erasing/recalls") == 1


def test_the_events_about_a_memory_are_looked_up_among_many(memory, cypher, endpoint, service):
    first, second, third = (memory.remember(x, key="k", judge=False).memory.id for x in "abc")
    memory.remember_many({"text": f"Bay {n}.", "key": "bay", "judge": False} for n in range(200))

    async def name_the_first_two_by_an_edge_alone(draft):
        [_, other] = await draft.load([first, third])
        draft.record(
            "retire", other, "A test.", add=await draft.edges([first], EdgeType.RETIRED_BY)
        )

    service.run(service.context.editor.edit(memory.namespace, name_the_first_two_by_an_edge_alone))
    everything = cypher(
        "MATCH (e:Event {namespace: $namespace}) "
        "RETURN e {.id, .memory_id, .evidence_id, .undo_json}",
        namespace=memory.namespace,
    )
    auth = endpoint.username, endpoint.password

    def hits(plan):
        return plan.get("dbHits", 0) + sum(map(hits, plan.get("children", ())))

    with neo4j.GraphDatabase.driver(endpoint.uri, auth=auth, telemetry_disabled=True) as driver:
        for wanted in (first, second, third):
            rows, summary, _ = driver.execute_query(
                f"PROFILE {statement('admin/erasing/events_about')}",
                namespace=memory.namespace,
                ids=[wanted],
            )
            naming = {each["e"]["id"] for each in everything if wanted in str(each)}
            assert {each["event"]["id"] for each in rows} == naming
            assert 0 < hits(summary.profile) < 2 * len(everything)
