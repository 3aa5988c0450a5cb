"""What the beliefs benchmark writes and asks for each data set, and how it scores the result."""

import csv
import gzip
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any, Protocol, TypeVar

HELD_OUT = Path(__file__).parents[1] / "judge" / "held_out" / "test.tsv"

T = TypeVar("T")
# A figure's name with its target, and whether one case counted towards it.
Marks = Iterator[tuple[str, bool]]


@dataclass(frozen=True)
class Note:
    text: str
    at: datetime | None = None
    # Keeps small independent cases apart within one namespace.
    subject: str | None = None


@dataclass(frozen=True)
class Fate:
    merged: bool = False
    retired: bool = False
    hidden: bool = False
    compressed: bool = False
    disputed: bool = False

    @property
    def lost(self) -> bool:
        return self.merged or self.retired or self.hidden


class Store(Protocol):
    def load(self, notes: Sequence[Note]) -> list[Fate]:
        """Writes the notes to a new namespace, runs upkeep, and says what became of each."""

    def ask(self, question: str, as_of: datetime | None = None) -> list[str]:
        """The texts recalled from the namespace last loaded, best first."""


@dataclass(frozen=True)
class Source:
    folder: Path
    seed: int
    full: bool

    def sample(self, items: Sequence[T], size: int) -> list[T]:
        return list(items) if self.full else Random(self.seed).sample(items, min(size, len(items)))

    def json(self, name: str) -> Any:
        return json.loads((self.folder / name).read_bytes())

    def lines(self, name: str | Path) -> list[Any]:
        content = (self.folder / name).read_bytes()
        unpacked = gzip.decompress(content) if str(name).endswith(".gz") else content
        return [json.loads(line) for line in unpacked.splitlines()]


def held_out(source: Source, store: Store) -> Marks:
    pairs = read_table(HELD_OUT)
    fates = _load_groups(store, [(pair["earlier"], pair["later"]) for pair in pairs])
    for pair, (earlier, later) in zip(pairs, fates, strict=True):
        merged = earlier.merged or later.merged
        if pair["label"] == "same":
            yield "same, merged (>= 85%)", merged
            continue
        yield "wrong merges (<= 0.5%)", merged
        if pair["label"] == "supersedes":
            yield "supersedes, retired (>= 85%)", earlier.retired
            yield "supersedes, disputed", earlier.disputed
        else:
            yield "compatible, retired (<= 1%)", earlier.retired or later.retired
            yield "compatible, disputed (<= 5%)", earlier.disputed


def locomo(source: Source, store: Store) -> Marks:
    for sample in source.json("locomo/locomo-first-five.json"):
        notes = [
            Note(text, _time(sample["conversation"][dated], "%I:%M %p on %d %B, %Y"))
            for session, speakers in sample["observation"].items()
            for dated in [session.replace("observation", "date_time")]
            for observations in speakers.values()
            for text, _ in observations
        ]
        for fate in store.load(_ending_now(notes)):
            yield "retired (<= 1%)", fate.retired
            yield "merged (<= 3%)", fate.merged
            yield "disputed (<= 5%)", fate.disputed


def personachat(source: Source, store: Store) -> Marks:
    people = source.sample(source.lines("personachat/personas.jsonl"), 200)
    for fates in _load_groups(store, [person["facts"] for person in people]):
        for fate in fates:
            yield "lost (<= 1%)", fate.lost
            yield "disputed", fate.disputed


def paws(source: Source, store: Store) -> Marks:
    rows = read_table(source.folder / "paws/dev.tsv")
    pairs = [(row["sentence1"], row["sentence2"]) for row in rows if row["label"] == "0"]
    for earlier, later in _load_groups(store, source.sample(pairs, 300)):
        yield "non-paraphrases, merged (<= 5%)", earlier.merged or later.merged


def factconsolidation(source: Source, store: Store) -> Marks:
    """The single-hop and multi-hop questions are about the same facts."""
    kinds = (source.json(f"factconsolidation/{each}-hop.json") for each in ("single", "multi"))
    for size, chains in zip(*kinds, strict=True):
        facts = re.findall(r"^\d+\. (.+)$", size["context"], re.MULTILINE)
        store.load([Note(fact) for fact in facts])
        for question, answers in zip(size["questions"], size["answers"], strict=True):
            first = "".join(store.ask(question)[:1]).casefold()
            right = any(answer.casefold() in first for answer in answers)
            yield f"{len(facts):,} facts, right answer first (>= 90%)", right
        for question, answers in zip(chains["questions"], chains["answers"], strict=True):
            hits = "\n".join(store.ask(question)).casefold()
            right = any(answer.casefold() in hits for answer in answers)
            yield f"{len(facts):,} facts, multi-hop in the top ten (>= 75%)", right


def dyknow(source: Source, store: Store) -> Marks:
    """All offices share one namespace, so each competes with its country's other office."""
    random = Random(source.seed)
    countries = source.json("dyknow/national-leaders.json")["countries_byGDP"]
    offices = [
        (name, list(office["questions"].values()), _terms(office["answers"]))
        for country in countries.values()
        for name, office in country.items()
    ]
    notes = [
        Note(f"{random.choice(phrasings)} {holder}.", start)
        for _, phrasings, terms in offices
        for start, holder in terms
    ]
    random.shuffle(notes)
    store.load(notes)
    for name, phrasings, terms in offices:
        cases: list[tuple[str, datetime | None, str]] = [("now (>= 95%)", None, terms[-1][1])]
        for (start, holder), (end, _) in source.sample(list(pairwise(terms)), 4):
            cases.append(("as_of (>= 90%)", start + (end - start) / 2, holder))
        for figure, moment, holder in cases:
            first = "".join(store.ask(f"Who is the {name}?", moment)[:1])
            yield figure, first in {f"{phrasing} {holder}." for phrasing in phrasings}


def memora(source: Source, store: Store) -> Marks:
    files = sorted((source.folder / "memora/quarterly").glob("*.sessions.jsonl.gz"))
    for file in source.sample([file.relative_to(source.folder) for file in files], 1):
        notes: list[Note] = []
        purchases: list[int] = []
        held: dict[tuple[str, str], list[int]] = {}
        dropped: list[list[int]] = []
        for session in source.lines(file):
            details = session["operation_details"]
            turns = {
                len(notes) + at: text for at, text in enumerate(_shared(session["conversation"]))
            }
            notes += [Note(text, _time(session["date"], "%Y-%m-%d")) for text in turns.values()]
            if details.get("category") == "food_expenses":
                purchases += [at for at, text in turns.items() if re.search(r"\d", text)]
            if session["session_type"] != "preference" or not turns:
                continue
            item = str(details["item"])
            old = details["subcategory"], str(details.get("old_item") or item)
            if session["operation"] != "add" and old in held:
                dropped.append(held.pop(old))
            if session["operation"] != "delete":
                naming = [at for at, text in turns.items() if item.casefold() in text.casefold()]
                held[details["subcategory"], item] = naming or list(turns)
        fates = store.load(_ending_now(notes))
        for statement in dropped:
            retired = any(fates[at].retired for at in statement)
            disputed = not retired and any(fates[at].disputed for at in statement)
            yield "dropped preferences, retired or disputed (>= 70%)", retired or disputed
            yield "dropped preferences, retired", retired
        for statement in held.values():
            yield "kept preferences, retired", any(fates[at].retired for at in statement)
            yield "kept preferences, disputed", any(fates[at].disputed for at in statement)
        for at in purchases:
            yield "separate purchases, lost (<= 1%)", fates[at].lost
            yield "separate purchases, disputed", fates[at].disputed
            yield "separate purchases, under an abstraction", fates[at].compressed


def longmemeval(source: Source, store: Store) -> Marks:
    for case in source.lines("longmemeval/evidence_turns.jsonl"):
        sessions = defaultdict(list)
        for session in case["evidence_sessions"]:
            for turn in session["turns"]:
                sessions[_time(session["date"], "%Y/%m/%d (%a) %H:%M")].append(turn["content"])
        if case["question_type"] != "knowledge-update" or len(sessions) != 2:
            continue
        notes = [Note(text, at) for at in sorted(sessions) for text in sessions[at]]
        store.load(_ending_now(notes))
        first = "".join(store.ask(case["question"])[:1])
        yield "newer turn above the older (>= 85%)", first in sessions[max(sessions)]


TRIALS: dict[str, Callable[[Source, Store], Marks]] = {
    trial.__name__: trial
    for trial in (
        held_out,
        locomo,
        personachat,
        paws,
        factconsolidation,
        dyknow,
        memora,
        longmemeval,
    )
}


def read_table(file: Path) -> list[dict[str, str]]:
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


def _load_groups(store: Store, groups: Sequence[Sequence[str]]) -> list[list[Fate]]:
    notes = [Note(text, subject=f"case-{n}") for n, group in enumerate(groups) for text in group]
    fates = iter(store.load(notes))
    return [[next(fates) for _ in group] for group in groups]


def _ending_now(notes: Sequence[Note]) -> list[Note]:
    """Keeps the gaps between notes, without ageing them all by the age of the data set."""
    shift = datetime.now(UTC) - max(note.at for note in notes if note.at)
    return [replace(note, at=note.at and note.at + shift) for note in notes]


def _shared(conversation: list[Any]) -> list[str]:
    return [
        t["message"] for t in conversation if t["share_memory"] and t["speaker"] == "user_agent"
    ]


def _terms(answers: Sequence[str]) -> list[tuple[datetime, str]]:
    """Who took office when, in order. An unknown month or day is given as 00."""
    starts = {}
    for answer in answers:
        if found := re.match(r"(.+?) \|S: \+(\d+)-(\d+)-(\d+)", answer):
            year, month, day = (max(1, int(part)) for part in found.groups()[1:])
            starts[datetime(year, month, day, tzinfo=UTC)] = found[1]
    return sorted(starts.items())


def _time(text: str, layout: str) -> datetime:
    return datetime.strptime(text, layout).replace(tzinfo=UTC)
