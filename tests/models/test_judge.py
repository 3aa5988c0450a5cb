"""The reader and the judge with their shipped weights. No note here is among its training pairs."""

import asyncio
import csv
from collections import Counter
from pathlib import Path

import pytest

from ebbtide.models.judge.judge import LocalJudge
from ebbtide.models.judge.verdicts import Look, Relation
from ebbtide.models.reader import LocalReader
from ebbtide.reading.claims import Reading
from ebbtide.settings import Settings

CACHE = Settings().cache
PAIRS = Path(__file__).parents[2] / "scripts" / "judge"
FILLER = " ".join(
    f"The {thing} was inspected by the night crew and found to be in order."
    for thing in (
        "boiler",
        "lift",
        "roof",
        "gate",
        "alarm",
        "pump",
        "crane",
        "dock",
        "fence",
        "bay",
    )
)


@pytest.fixture(scope="module")
def read():
    reader = LocalReader(CACHE)
    return lambda texts: asyncio.run(reader.read(texts))


@pytest.fixture(scope="module")
def judge(read):
    """Gives the second look's verdicts on pairs of texts."""
    local = LocalJudge(CACHE)
    return lambda pairs: asyncio.run(local.compare([tuple(read(x)) for x in pairs], Look.SECOND))


def verdict(judge, earlier, later):
    return judge([(earlier, later)])[0]


def rows(file):
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.mark.parametrize(
    ("earlier", "later", "relation"),
    [
        ("The build host is alder.", "The build host is birch.", "supersedes"),
        ("The team never deploys on Fridays.", "Friday deploys are now routine.", "supersedes"),
        ("Caching is enabled.", "Caching is disabled.", "supersedes"),
        ("Caching is disabled.", "Caching is enabled.", "supersedes"),
        ("The plan is Basic.", "The plan is Gold.", "supersedes"),
        ("Limit is 5.", "Limit is 9.", "supersedes"),
        ("Lena lives in Bonn.", "Lena now lives in Kiel.", "supersedes"),
        ("The shop closes at 6.", "The shop now closes at 7.", "supersedes"),
        ("Lena lives in Bonn.", "Lena now swims every day.", "compatible"),
        ("The gateway is 10.0.0.1.", "The gateway is 10.0.0.2.", "supersedes"),
        ("Billing uses Postgres.", "Billing uses Redis.", "compatible"),
        ("Billing uses Postgres.", "Search uses Postgres.", "compatible"),
        ("The van needs tyres.", "Tyres are kept in the shed.", "compatible"),
        ("Tyres are kept in the shed.", "The shed roof leaks.", "compatible"),
        ("Rack 14 is full.", "Rack 15 is full.", "compatible"),
        ("Nadia has a parrot.", "Nadia has a grey parrot that can whistle.", "compatible"),
        ("Nadia has a grey parrot that can whistle.", "Nadia has a parrot.", "compatible"),
        ("I spent $4.10 on tea today.", "Just spent $3.75 on tea.", "compatible"),
        ("The API is slow.", "The API responds slowly.", "same"),
        ("The depot opens at 7 am.", "Opening time at the depot is 7 am.", "same"),
    ],
)
def test_verdicts(judge, earlier, later, relation):
    assert verdict(judge, earlier, later).relation == relation


@pytest.mark.parametrize(
    ("earlier", "later", "separate"),
    [
        ("Accepted socket from 10.1.2.3:4100", "Accepted socket from 10.1.2.9:4188", True),
        ("12:00:01 WARN queue is at 71%", "12:00:09 WARN queue is at 74%", True),
        ("Has no lease, so leaving the group", "java.io.IOException: lease lost", True),
        ("Job 81 failed after 30 s.", "Job 82 failed after 31 s.", True),
        ("Cleanup freed 21 MB on db-2.", "Cleanup freed 46 MB on db-2.", True),
        ("Paid £6 for parking.", "I just paid £8 for parking.", True),
        ("We ended the walk with a €4 ice cream.", "I paid €6 for an ice cream.", True),
        ("I have a £900 overdraft.", "I have a £400 overdraft.", False),
        ("Talking of my budget, I spent £3 on tea.", "I paid £4 for tea.", True),
        ("We work to a £900 budget.", "We work to a £400 budget.", False),
        ("The mayor of Ayr is Jo Kerr.", "The mayor of Rye is Al Penn.", True),
        ("Paid £6 for parking.", "Correction: I paid £8 for parking, not £6.", False),
        ("I paid £900 rent.", "I just paid £950 rent.", True),
        ("Quota raised to 50.", "Quota raised to 80.", False),
        ("The gateway is 10.0.0.1.", "The gateway is 10.0.0.2.", False),
        ("The mayor of Ayr is Jo Kerr.", "Al Penn is the mayor of Ayr.", False),
    ],
)
def test_separate_things_are_told_from_new_values(judge, earlier, later, separate):
    assert (verdict(judge, earlier, later).relation is Relation.COMPATIBLE) is separate


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("Never force-push to the release branch.", ["state"]),
        ("I swam 40 lengths this morning.", ["event"]),
        ("We might move the launch to spring.", ["tentative"]),
        ("Could you help me word an invitation?", ["talk"]),
        ("Closed session 0x7f3a for client /10.0.0.7:4100", ["log"]),
        ("Das Lager bleibt am Montag geschlossen.", ["foreign"]),
        ("I keep bees. What should I plant for them?", ["state", "talk"]),
    ],
)
def test_kinds_of_claim(read, text, kinds):
    [reading] = read([text])
    assert [each.kind for each in reading.claims] == kinds


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("Ana lives in Oslo. She works at a bank.", "Ana … She works at a bank."),
        ("The build host is alder. Backups are written to tape.", "Backups are written to tape."),
    ],
)
def test_a_later_claim_takes_the_topic_only_if_it_leans_on_it(read, text, rest):
    [reading] = read([text])
    assert reading.excerpt(reading.claims[1:]) == rest


@pytest.mark.parametrize("text", ["a", "🙂", " Two.  Spaces. ", "\0\n«x»", FILLER * 9], ids=len)
def test_claims_cover_their_note_and_survive_storage(read, text):
    [reading] = read([text])
    assert "".join(text[each.start : each.end] for each in reading.claims) == text
    assert Reading.from_stored(text, reading.stored) == reading


@pytest.mark.parametrize(
    "earlier",
    [
        "Ana lives in Oslo and works at a bank.",
        "Ana lives in Oslo. She works at a bank.",
        f"Ana lives in Oslo. {FILLER}",
        f"{FILLER} Ana lives in Oslo.",
    ],
)
def test_only_the_changed_fact_of_a_note_ends(judge, earlier):
    found = verdict(judge, earlier, "Ana lives in Lima.")
    assert (found.relation, found.partial) == (Relation.SUPERSEDES, True)
    assert ["Oslo" in earlier[each.start : each.end] for each in found.ended] == [True]
    assert "bank" not in earlier[found.ended[0].start : found.ended[0].end]


def test_a_correction_at_the_end_of_a_long_note_is_found(judge):
    found = verdict(judge, "Ana lives in Oslo.", f"{FILLER} Ana lives in Lima.")
    assert found.relation is Relation.SUPERSEDES


@pytest.mark.parametrize("opening", [FILLER, FILLER.replace(".", ","), "word " * 12_000])
def test_long_notes_are_not_merged_or_retired_on_their_opening(judge, opening):
    found = verdict(judge, f"{opening} The keys are with Ana.", f"{opening} The van is in Hull.")
    assert found.relation is Relation.COMPATIBLE


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Der Server ist rot.", "Der Server ist blau."),
        ("Je vis à Paris.", "Je vis à Lyon."),
        ("仓库周三盘点库存", "仓库周四盘点库存"),
        ("Сервер включён.", "Сервер выключен."),
        ("The server is red.", "El servidor es rojo."),
        ("🙂", "🙁"),
    ],
)
def test_other_languages_are_kept_unjudged(judge, earlier, later):
    found = verdict(judge, earlier, later)
    assert (found.relation, found.confidence) == (Relation.COMPATIBLE, 0)


def test_a_verdict_does_not_depend_on_its_batch(judge):
    pair = ("The lobby is painted green.", "The lobby is painted white.")
    assert judge([(FILLER, "Hello."), pair, ("a", "b")])[1] == verdict(judge, *pair)


def test_error_rates_on_unseen_domains(judge):
    pairs = rows(PAIRS / "held_out" / "dev.tsv")
    verdicts = judge([(pair["earlier"], pair["later"]) for pair in pairs])
    totals = Counter(pair["label"] for pair in pairs)
    counts = Counter((p["label"], v.relation) for p, v in zip(pairs, verdicts, strict=True))
    assert counts["same", "same"] >= 0.85 * totals["same"]
    assert counts["supersedes", "supersedes"] >= 0.85 * totals["supersedes"]
    assert counts["supersedes", "same"] + counts["compatible", "same"] <= 2
    assert counts["compatible", "supersedes"] <= 0.015 * totals["compatible"]


def test_held_out_notes_are_never_trained_on():
    trained, held_out = (
        {
            row[side].casefold()
            for file in (PAIRS / folder).glob("*.tsv")
            for row in rows(file)
            for side in ("earlier", "later")
        }
        for folder in ("pairs", "held_out")
    )
    assert trained
    assert held_out
    assert not trained & held_out
