"""Erasure leaves nothing of what it takes, and takes nothing else."""

import json
from datetime import timedelta

import pytest

from ebbtide import errors
from ebbtide.models.judge.verdicts import Relation, Verdict
from ebbtide_graph.admin import erasing


@pytest.fixture
def traces(cypher, memory, service):
    """The labels of all that holds a word, in any property, and whether an export does."""

    def find(word):
        service.run(service.context.usage.flush())
        rows = cypher(
            "CALL () { MATCH (n) WHERE $namespace IN [n.namespace, n.name] "
            "RETURN labels(n) AS kinds, n {.*, embedding: null} AS properties UNION ALL "
            "MATCH (:Memory {namespace: $namespace})-[e]->() "
            "RETURN [type(e)] AS kinds, properties(e) AS properties } RETURN kinds, properties",
            namespace=memory.namespace,
        )
        found = {kind for row in rows if word in str(row).lower() for kind in row["kinds"]}
        return found | ({"export"} if word in "".join(memory.export()).lower() else set())

    return find


def texts(memory, **selector):
    return sorted(each.text for each in memory.list(**selector))


def test_a_word_is_gone_from_abstractions_their_versions_and_questions(
    memory, traces, own_service, connect
):
    def complain(places):
        notes = [f"The export job failed on {each}-1." for each in places]
        told = memory.remember_many([{"text": each, "judge": False} for each in notes])
        memory.dream()
        return [each.memory for each in told]

    secret, *_ = complain(["aazanzibar", "north", "south", "east", "west", "inner", "outer"])
    complain(["upper", "lower"])
    abstraction_id = memory.get(secret.id).abstraction_id
    memory.recall("aazanzibar")
    memory.recall("Who is aazanzibar?", subject="someone else")
    memory.forget(secret.id, reason="Aazanzibar is private.")
    assert len(memory.history(abstraction_id)[0].observations) > 1
    assert {"Abstraction", "Passage", "Recall", "Event", "export"} <= traces("aazanzibar")

    memory.erase(secret.id)

    assert traces("aazanzibar") == set()
    assert memory.get(abstraction_id).observation_count == 8
    assert not memory.check().violations
    restarted = connect(memory.namespace, to=own_service())
    assert "aazanzibar" not in repr(restarted.recall("aazanzibar", peek=True)).lower()
    assert "aazanzibar" not in repr([*restarted.runs(), restarted.assess()]).lower()


def test_an_abstraction_that_let_a_source_go_forgets_it_too(memory, traces):
    places = ["aazanzibar", "north", "south", "east", "west", "inner", "outer"]
    notes = [{"text": f"The export job failed on {p}-1.", "judge": False} for p in places]
    secret = memory.remember_many(notes)[0].memory
    memory.dream()
    assert "Abstraction" in traces("aazanzibar")
    memory.retract(secret.id)
    memory.dream()

    memory.erase(secret.id)

    assert traces("aazanzibar") == set()
    assert not memory.check().violations


def test_erasing_an_abstraction_frees_its_sources(memory):
    notes = [{"text": f"Disk scrub took {n} ms.", "judge": False} for n in range(100, 110)]
    first = memory.remember_many(notes)[0].memory
    memory.dream()

    memory.erase(memory.get(first.id).abstraction_id)

    assert len(texts(memory)) == 10
    assert not memory.check().violations


def test_a_chain_closes_over_the_gap_and_nothing_comes_back(memory, traces):
    alder, birch, cedar = (
        memory.remember(f"The host is {each}.", judge=False).memory
        for each in ("alder", "birch", "cedar")
    )
    memory.resolve(birch.id, alder.id, reason="We moved to birch.")
    memory.resolve(cedar.id, birch.id)
    ended_at = memory.get(alder.id).valid_to

    memory.erase(birch.id)

    assert traces("birch") == set()
    assert [each.memory.id for each in memory.history(cedar.id)] == [alder.id, cedar.id]
    assert memory.get(alder.id).valid_to == ended_at

    memory.erase(cedar.id)
    memory.maintain()

    assert (memory.get(alder.id).state, memory.get(alder.id).retired_by) == ("retired", "")
    assert not memory.check().violations


def test_a_retry_does_not_bring_back_what_was_erased(memory):
    first = memory.remember("The safe opens with 4417.", request_id="a")
    memory.erase(first.memory.id)

    again = memory.remember("The safe opens with 4417.", request_id="a")

    assert (again.replayed, again.memory.id, again.memory.text) == (True, first.memory.id, "")
    assert texts(memory) == []


def test_a_subject_goes_in_every_state_and_over_several_pages(memory, traces, monkeypatch):
    monkeypatch.setattr(erasing, "MEMORIES_PER_PAGE", 2)
    for plan in ("Basic", "Silver", "Gold", "Platinum", "Iron"):
        memory.remember(f"The plan is {plan}.", subject="customer-17", key="plan")
    memory.remember("The plan is Gold.", subject="customer-18")
    memory.recall("anything at all", subject="customer-17")

    assert memory.erase(subject="customer-17", validate_only=True).memories == 5
    assert texts(memory, subject="customer-17") == ["The plan is Iron."]
    assert memory.erase(subject="customer-17").memories == 5

    assert traces("customer-17") == set()
    assert texts(memory) == ["The plan is Gold."]


def test_conditions_take_only_the_observations_that_match(memory, traces):
    memory.remember("The lift is broken.", metadata={"team": "web"})
    shared = memory.remember("The lift is broken.", metadata={"team": "quokka"}).memory
    memory.remember("Lunch is at noon.", metadata={"team": "quokka"})

    erased = memory.erase(where={"team": "quokka"})

    assert (erased.memories, erased.observations) == (1, 2)
    assert traces("quokka") == set()
    assert [hit.memory.id for hit in memory.recall("lift", where={"team": "web"})] == [shared.id]
    assert not memory.check().violations


def test_one_wording_of_a_merged_memory_can_go(memory, traces):
    first = memory.remember("The API is slow.")
    assert memory.remember("The API is really sluggish.").outcome == "merged"

    memory.erase(first.observation.id)

    assert traces("is slow") == set()
    assert texts(memory) == ["The API is really sluggish."]
    assert not memory.check().violations


WHOLE = "The build host is alder. Backups are written to tape. Audit logs are kept in Tromso."
BIRCH, DISK = "The build host is birch.", "Backups are written to disk."


@pytest.mark.parametrize("is_quick", [True, False], ids=["write", "second look"])
@pytest.mark.parametrize("target", ["whole", "last rest"])
def test_a_note_and_what_was_kept_of_it_go_together(
    memory, traces, literal_judge, target, is_quick
):
    literal_judge.is_quick = is_quick
    whole = memory.remember_many([WHOLE, BIRCH, DISK])[0].memory
    memory.maintain()
    [rest] = [each for each in memory.list() if "Tromso" in each.text]
    assert {"Event", "RETIRED_BY"} <= traces("alder") & traces("tape")
    chosen = whole.id if target == "whole" else rest.id

    assert memory.erase(chosen, validate_only=True).memories == 3
    assert memory.erase(chosen).memories == 3

    assert traces("alder") | traces("tape") | traces("tromso") == set()
    assert texts(memory) == [DISK, BIRCH]
    assert not memory.check().violations


@pytest.mark.parametrize("then", ["nothing", "restore", "undo"])
def test_no_reason_quotes_an_erased_successor(memory, traces, literal_judge, then):
    literal_judge.is_quick = False
    whole, birch = (each.memory for each in memory.remember_many([WHOLE, BIRCH]))
    runs = memory.maintain().runs
    if then == "restore":
        memory.restore(whole.id)
    for run in reversed(runs) if then == "undo" else ():
        memory.undo(run.id)
    assert "Event" in traces("birch")

    memory.erase(birch.id)

    assert traces("birch") == set()
    assert ["Tromso" in each for each in texts(memory)] == [True]
    assert not memory.check().violations


@pytest.fixture
def told_twice(memory, literal_judge, monkeypatch, clock):
    """Writes a note nine days ago, and merges another wording into it five days ago."""

    async def all_the_same(pairs, look):
        return [Verdict(Relation.SAME, 0.99) for _ in pairs]

    def write(text, again):
        first = memory.remember(text, observed_at=clock.now - timedelta(days=9))
        with monkeypatch.context() as patch:
            patch.setattr(literal_judge.judge, "compare", all_the_same)
            told = memory.remember(again, observed_at=clock.now - timedelta(days=5))
        assert told.memory.id == first.memory.id
        return first

    return write


@pytest.mark.parametrize("side", ["replaced", "replacing"])
def test_no_reason_quotes_an_erased_first_wording(memory, traces, told_twice, clock, side):
    first = told_twice("The build host is zanzibar.", "Our build host is the spice island.")
    memory.remember(BIRCH, observed_at=clock.now - timedelta(days=1 if side == "replaced" else 20))
    assert {"Event", "RETIRED_BY"} <= traces("zanzibar")

    memory.erase(first.observation.id)

    assert traces("zanzibar") == set()
    assert len(memory.history(first.memory.id)) == 2
    assert not memory.check().violations


def test_a_period_that_was_split_off_does_not_quote_the_erased_one(
    memory, traces, told_twice, clock
):
    first = told_twice("The build host is zanzibar.", "The build host is Unguja.")
    memory.remember(BIRCH)
    memory.remember("The build host is cedar.", observed_at=clock.now - timedelta(days=7))
    assert len(memory.history(first.memory.id)) == 4

    memory.erase(first.memory.id)

    assert traces("zanzibar") == set()
    assert not memory.check().violations


def test_erasing_a_rest_takes_every_wording_of_the_note(memory, traces, told_twice):
    told_twice(WHOLE, "Our build host is alder, backups go on tape, and audit logs stay in Tromso.")
    memory.remember_many([BIRCH, DISK])
    [rest] = [each for each in memory.list() if "Tromso" in each.text]

    memory.erase(rest.id)

    assert traces("tromso") == set()


@pytest.mark.parametrize(
    "selector",
    [{}, {"id": ""}, {"subject": ""}, {"where": {}}, {"subject": "", "where": {"n": 1}}],
    ids=json.dumps,
)
def test_an_empty_selector_is_refused(memory, selector):
    memory.remember("Keep me.", metadata={"n": 1}, judge=False)

    with pytest.raises(errors.InvalidArgumentError):
        memory.erase(**selector)

    assert texts(memory) == ["Keep me."]


def test_an_erased_namespace_holds_nothing_old_and_its_neighbour_all(
    memory, connect, cypher, traces
):
    def counters():
        query = "MATCH (n:Namespace {name: $name}) RETURN n.revision AS revision, n.fence AS fence"
        return cypher(query, name=memory.namespace)[0]

    other = connect()
    for each in (memory, other):
        each.remember("The door is vermilion.", key="door", request_id="vermilion")
        each.remember("The door is green.", key="door")
        each.recall("Is the door vermilion?")
        each.dream()
    memory.update_policy(max_active=7)
    before, untouched = counters(), [*other.export()][1:]

    assert memory.erase_namespace().memories == 2

    assert traces("vermilion") == set()
    assert cypher("MATCH (n {namespace: $name}) RETURN n", name=memory.namespace) == []
    assert all(value > before[name] for name, value in counters().items())
    assert memory.policy().max_active == 0
    assert memory.remember("The door is blue.", request_id="vermilion").outcome == "created"
    assert texts(memory, states=["active", "retired"]) == ["The door is blue."]
    assert [*other.export()][1:] == untouched


def test_an_erasure_that_was_cut_short_is_finished_and_spares_later_notes(
    memory, service, clock, monkeypatch, eventually
):
    async def give_up(*_):
        raise errors.UnavailableError("Cut short.")

    memory.remember("An old note.", observed_at=clock.now - timedelta(days=9), judge=False)
    with monkeypatch.context() as patch, pytest.raises(errors.UnavailableError):
        patch.setattr("ebbtide.admin.erase.Eraser._finish", give_up)
        memory.erase(where={"observed_at": {"lt": clock.now}})
    memory.remember("A late note.", observed_at=clock.now - timedelta(days=9), judge=False)

    eventually(lambda: texts(memory) == ["A late note."])


def test_a_half_erased_namespace_is_finished(memory, service, eventually):
    memory.remember("An old note.", judge=False)

    service.run(erasing.close_namespace(service.context.store.database, memory.namespace))

    eventually(lambda: not memory.status().namespaces)
    assert memory.remember("An old note.", judge=False).outcome == "created"


def test_the_command_does_not_erase_a_namespace_unasked(ebbtide, memory):
    told = memory.remember("One.", judge=False).memory
    memory.remember("Two.", judge=False)

    assert [ebbtide("erase", *each).code for each in ([], ["--all"], ["", "--all"])] == [2, 2, 2]
    assert ebbtide("erase", told.id, "--json").json == {"memories": 1, "observations": 1}
    assert "Would erase 1 memory" in ebbtide("erase", "--all", "--dry-run").out
    assert texts(memory) == ["Two."]
    assert ebbtide("erase", "--all", "--yes").code == 0
    assert texts(memory) == []
