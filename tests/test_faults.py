"""A short run of the fault harness, and proof that its ledger notices what it must."""

from contextlib import ExitStack

import pytest

from faults.ledger import Ledger, Said, Snapshot, Written, disagreements
from faults.trial import Plan, Trial


@pytest.mark.timeout(600)
def test_kills_under_load_lose_nothing_double_nothing_and_break_nothing(tmp_path):
    plan = Plan(
        seed=1, clients=4, service_kills=3, neo4j_kills=1, calls_per_life=10, pause=0.2, minutes=8
    )
    with ExitStack() as resources:
        trial = Trial(plan, tmp_path, resources)
        trial.run()

    counts = trial.tally.counts
    assert trial.tally.problems == []
    assert (counts["service kills"], counts["Neo4j kills"]) == (3, 1)
    assert counts["notes acknowledged"] and counts["calls sent again"]
    assert counts["turns acknowledged"] and counts["document versions acknowledged"]
    assert counts["second looks"]


def test_the_ledger_notices_each_kind_of_fault(memory):
    def write(request_id, text, **fields):
        result = memory.remember(text, metadata={"request": request_id}, judge=False, **fields)
        ledger.notes[request_id] = Written(text, result.observation.id)
        return result.memory.id

    def faults():
        return {each.partition(":")[0] for each in disagreements(ledger, Snapshot(memory.export()))}

    ledger = Ledger()
    lost = write("a", "One.")
    praised = write("b", "Two.", key="k")
    write("c", "Three.")
    ledger.values["k"] = "Two."
    assert faults() == set()

    memory.erase(lost)
    write("b", "Four.", key="k")
    ledger.praised[praised] += 1
    ledger.erased.add("c")
    del ledger.notes["c"]

    expected = {"lost", "applied twice", "not erased", "wrong value", "feedback miscounted"}
    assert faults() >= expected


def test_the_ledger_notices_faults_of_conversations_and_documents(memory):
    def talk(thread, role, text):
        turns = [{"role": role, "content": text}]
        memory.remember_conversation(turns, thread=thread, metadata={"conversation": "c"})

    def faults():
        return {each.partition(":")[0] for each in disagreements(ledger, Snapshot(memory.export()))}

    ledger = Ledger(versions={"d": [["One.", "Two."]]}, acknowledged={"d": 1})
    ledger.conversations["c"] = (Said("I live in Graz.", True, None), Said("Nice.", False, None))
    talk("c", "user", "I live in Graz.")
    talk("c", "assistant", "Nice.")
    memory.remember_document("One.\n\nTwo.", name="d", metadata={"file": "d"})
    assert faults() == set()

    talk("other", "assistant", "Nice.")
    talk("other", "assistant", "Unheard of.")
    ledger.conversations["c"] = (
        Said("I live in Graz.", True, frozenset({"another claim"})),
        Said("Nice.", False, None),
        Said("Never sent.", False, None),
    )
    ledger.versions["d"].append(["One.", "Three."])
    ledger.acknowledged["d"] = 2
    assert faults() == {
        "turn stored twice",
        "turn lost",
        "turn without its claims",
        "unknown turn",
        "document at no acknowledged version",
    }
