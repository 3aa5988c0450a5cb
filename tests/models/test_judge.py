"""The judge with its shipped weights. No note here is among its training pairs."""

import csv
from collections import Counter
from pathlib import Path

import pytest

from ebbtide.models.judge import Judge
from ebbtide.models.judge.verdicts import Neighbour, Relation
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
def judge():
    return Judge(CACHE)


def verdict(judge, earlier, later):
    return judge.compare([(earlier, later)])[0]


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
    "earlier",
    [
        "Ana lives in Oslo and works at a bank.",
        "Ana lives in Oslo. She works at a bank.",
        f"Ana lives in Oslo. {FILLER}",
        f"{FILLER} Ana lives in Oslo.",
    ],
)
def test_a_note_of_several_facts_is_only_disputed(judge, earlier):
    found = verdict(judge, earlier, "Ana lives in Lima.")
    assert (found.relation, found.partial) == (Relation.DISPUTES, True)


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
    assert judge.shortlist(later, [Neighbour(earlier, 0.95)]) == []


def test_a_verdict_does_not_depend_on_its_batch(judge):
    pair = ("The lobby is painted green.", "The lobby is painted white.")
    assert judge.compare([(FILLER, "Hello."), pair, ("a", "b")])[1] == verdict(judge, *pair)


def test_error_rates_on_unseen_domains(judge):
    pairs = rows(PAIRS / "held_out" / "dev.tsv")
    verdicts = judge.compare([(pair["earlier"], pair["later"]) for pair in pairs])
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
