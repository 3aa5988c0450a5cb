"""When one fact of a note changes, that fact alone leaves recall."""

import json
from datetime import timedelta

import pytest

from ebbtide import errors
from ebbtide.models.judge.verdicts import Look, Relation, Verdict

ALDER, BIRCH = (f"The build host is {each}." for each in ("alder", "birch"))
TAPE, DISK = (f"Backups are written to {each}." for each in ("tape", "disk"))
LOGS = "Audit logs are kept for a year."
WHOLE, REST = f"{ALDER} {TAPE} {LOGS}", f"{TAPE} {LOGS}"


@pytest.fixture
def ago(clock):
    now = clock.now
    return lambda days: now - timedelta(days=days)


def believed(client):
    assert not client.check().violations
    return sorted(each.text for each in client.list())


def recalled(client, query, **options):
    return [hit.memory.text for hit in client.recall(query, peek=True, **options)]


def second_look_of(report):
    [run] = [each for each in report.runs if "keep" in each.actions]
    return run


@pytest.mark.parametrize(
    ("sure_on", "is_late"),
    [(Look.QUICK, False), (Look.SECOND, False), (Look.QUICK, True)],
    ids=["at the write", "on the second look", "out of order"],
)
def test_the_rest_of_a_note_outlives_one_fact(memory, literal_judge, ago, sure_on, is_late):
    literal_judge.is_quick = sure_on is Look.QUICK
    notes = [(WHOLE, ago(9)), (BIRCH, ago(3))]
    ids = {
        text: memory.remember(
            text, observed_at=at, source="ops", metadata={"n": len(text)}
        ).memory.id
        for text, at in (notes[::-1] if is_late else notes)
    }
    waits = is_late or sure_on is Look.SECOND
    assert believed(memory) == ([WHOLE, BIRCH] if waits else [REST, BIRCH])
    memory.maintain()

    assert believed(memory) == [REST, BIRCH]
    assert recalled(memory, "Where are backups written?")[0] == REST
    assert "alder" not in str(recalled(memory, "Which is the build host?"))
    then = recalled(memory, "Which is the build host?", as_of=ago(5))
    assert then[0] == WHOLE and BIRCH not in then
    assert [(x.memory.text, x.memory.valid_to, x.reason) for x in memory.history(ids[WHOLE])] == [
        (WHOLE, ago(3), "build host: alder → birch"),
        (BIRCH, None, ""),
    ]
    [rest] = memory.list(where={"n": len(WHOLE)})
    assert (rest.text, rest.source, rest.valid_from) == (REST, "ops", ago(9))
    [period] = memory.history(rest.id)
    assert [(each.action, each.evidence_id) for each in period.events] == [("keep", ids[WHOLE])]
    assert not memory.maintain().runs


@pytest.mark.parametrize("way", ["singly", "in one batch", "on the second look"])
def test_two_facts_of_a_note_change_in_turn_and_restoring_it_leaves_no_copy(
    memory, literal_judge, way
):
    literal_judge.is_quick = way != "on the second look"
    notes = [WHOLE, BIRCH, DISK]
    told = memory.remember_many(notes) if way == "in one batch" else [*map(memory.remember, notes)]
    memory.maintain()
    assert believed(memory) == [LOGS, DISK, BIRCH]

    memory.restore(told[0].memory.id)
    assert believed(memory) == [DISK, WHOLE, BIRCH]


def test_a_restored_note_stays_whole_and_its_rest_keeps_the_exception(memory, literal_judge):
    whole = memory.remember(WHOLE).memory
    memory.remember(BIRCH)
    memory.restore(whole.id)
    memory.maintain()
    assert believed(memory) == [WHOLE, BIRCH]

    memory.remember(DISK)
    memory.maintain()
    [rest] = set(believed(memory)) - {DISK, BIRCH}
    assert ALDER in rest and LOGS in rest and "tape" not in rest


def test_a_note_from_before_the_last_telling_does_not_end_the_rest(memory, literal_judge, ago):
    for text, days in ((WHOLE, 9), (WHOLE, 5), (BIRCH, 3), (DISK, 7)):
        memory.remember(text, observed_at=ago(days))
    memory.maintain()

    assert believed(memory) == [REST, BIRCH]


def test_a_second_look_gives_back_facts_that_the_write_took(memory, literal_judge, monkeypatch):
    async def ends_everything(pairs, look):
        return [Verdict(Relation.SUPERSEDES, 0.99, ended=earlier.facts) for earlier, _ in pairs]

    with monkeypatch.context() as patch:
        patch.setattr(literal_judge.judge, "compare", ends_everything)
        memory.remember_many([WHOLE, BIRCH])
    assert believed(memory) == [BIRCH]
    memory.maintain()

    assert believed(memory) == [REST, BIRCH]


def test_undoing_the_run_makes_the_note_whole_for_good(memory, literal_judge):
    literal_judge.is_quick = False
    memory.remember_many([WHOLE, BIRCH])
    assert not memory.undo(second_look_of(memory.maintain()).id).skipped
    assert believed(memory) == [WHOLE, BIRCH]

    memory.maintain()
    assert believed(memory) == [WHOLE, BIRCH]


def test_an_undo_that_cannot_bring_the_whole_back_leaves_the_rest(memory, literal_judge):
    literal_judge.is_quick = False
    _, birch = memory.remember_many([WHOLE, BIRCH])
    run = second_look_of(memory.maintain())
    memory.erase(birch.memory.id)

    assert memory.undo(run.id).skipped
    assert believed(memory) == [REST]


def test_a_copy_knows_which_note_the_rest_came_from(memory, literal_judge, connect):
    memory.remember_many([WHOLE, BIRCH])
    copy = connect()
    copy.import_export(list(memory.export()))
    copy.maintain()
    assert believed(copy) == [REST, BIRCH]

    [whole] = copy.list(states=["retired"])
    copy.restore(whole.id)
    assert believed(copy) == [WHOLE, BIRCH]
    assert believed(memory) == [REST, BIRCH]


@pytest.mark.parametrize(
    "claims", ["[]", '[[0,1,"rumour"]]', '[[0,Infinity,"state"]]', "[[0]]", "7"]
)
def test_an_export_with_damaged_claims_is_refused(memory, connect, claims):
    def damaged(line):
        record = json.loads(line)
        reading = f'{{"claims":{claims},"topic":null}}'
        return json.dumps(record | {"reading": reading}) + "\n" if "reading" in record else line

    memory.remember(ALDER)
    copy = connect()
    with pytest.raises(errors.InvalidArgumentError, match="damaged"):
        copy.import_export([*map(damaged, memory.export())])
    assert believed(copy) == []
