"""Three unlike years of notes and questions, in weekly steps, from a seed."""

import csv
import gzip
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

START = datetime(2025, 1, 6, tzinfo=UTC)
WEEKS = 52


@dataclass(frozen=True)
class Note:
    text: str
    at: datetime
    importance: float = 0.5
    judge: bool = True
    # Two hits of one kind in an answer repeat each other.
    kind: str = ""


@dataclass(frozen=True)
class Question:
    text: str
    answer: Note
    # An abstraction answers too, if it holds this.
    value: str
    stale: tuple[Note, ...] = ()


@dataclass
class Week:
    """Its questions are asked before its notes are written, so they concern earlier weeks."""

    ends_at: datetime
    notes: list[Note] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)


# Each is a statement, its question, and the values that it takes in turn.
SETTINGS = [
    line.split("\t")
    for line in Path(__file__).with_name("year_settings.tsv").read_text().splitlines()
]
LOG_LINES_A_WEEK = 60
IMPORTANCE_OF_LEVEL = {"INFO": 0.3, "WARN": 0.4}


def operations(data: Path, random: Random, every: int) -> list[Week]:
    """Log lines of three systems, around settings of those systems that change now and then."""
    weeks = _empty_weeks()
    for system in ("HDFS", "Zookeeper", "BGL"):
        with (data / "loghub" / f"{system}_2k.log_structured.csv").open(encoding="utf-8") as file:
            lines = random.sample(list(csv.DictReader(file)), WEEKS * LOG_LINES_A_WEEK // 3)
        for number, line in enumerate(lines):
            week = weeks[number % WEEKS]
            importance = IMPORTANCE_OF_LEVEL.get(line["Level"], 0.5)
            kind = system + line["EventId"]
            week.notes.append(Note(line["Content"], _during(week, random), importance, False, kind))
    history: dict[int, list[tuple[Note, str]]] = {at: [] for at in range(len(SETTINGS))}
    askable: list[Question] = []
    for number, week in enumerate(weeks):
        week.questions += random.sample(askable, min(4, len(askable)))
        for at, (statement, _, values) in enumerate(SETTINGS):
            unused = values.split()[len(history[at]) :]
            if unused and (number == 0 or random.random() < 2 / WEEKS):
                note = Note(statement.format(unused[0]), _during(week, random))
                history[at].append((note, unused[0]))
                week.notes.append(note)
        if number % every == 0:
            askable = [
                Question(SETTINGS[at][1], *told[-1], stale=tuple(note for note, _ in told[:-1]))
                for at, told in history.items()
            ]
    return _batched(weeks, every)


def assistant(data: Path, random: Random, every: int) -> list[Week]:
    """Memora's quarter, thinned and stretched. In mid-year its user takes to asking for trivia."""
    path = data / "memora" / "quarterly" / "software_engineer.sessions.jsonl.gz"
    sessions = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    items = sorted({_details(each)["item"] for each in sessions if _is_preference(each)})
    followed = set(random.sample(items, min(60, len(items))))
    tastes: dict[str, list[Note]] = {}
    trivia: list[Question] = []
    weeks = _empty_weeks()
    askable: list[Question] = []
    for number, week in enumerate(weeks):
        old = [each for each in trivia if each.answer.at < week.ends_at - timedelta(days=60)]
        for pool in (askable, askable, *[old if number >= WEEKS // 2 else askable] * 2):
            week.questions += random.sample(pool, min(1, len(pool)))
        share = sessions[number * len(sessions) // WEEKS : (number + 1) * len(sessions) // WEEKS]
        for place, session in enumerate(share):
            at = week.ends_at - timedelta(days=7) * (1 - place / len(share))
            details = _details(session)
            if _is_preference(session):
                about = followed & {details["item"], details.get("old_item")}
                if said := _shared(session, about):
                    week.notes.append(note := Note(said, at))
                    for item in sorted(each for each in about if each.lower() in said.lower()):
                        tastes.setdefault(item, []).append(note)
            elif random.random() < 0.15:
                _add_trivia(session, at, week, trivia)
        if number % every == 0:
            askable = [
                Question(
                    f"How do I feel about {item} these days?", told[-1], item, tuple(told[:-1])
                )
                for item, told in tastes.items()
            ]
    return _batched(weeks, every)


def _add_trivia(session: dict[str, Any], at: datetime, week: Week, trivia: list[Question]) -> None:
    details = _details(session)
    category, item = details.get("category"), details.get("item")
    if session["session_type"] == "no_memory":
        turns = [turn["message"] for turn in _user_turns(session)]
        week.notes += [Note(text, at, 0.2) for text in sorted(turns, key=len)[-1:]]
    elif category in ("food_expenses", "step_tracker") and item:
        is_expense = category == "food_expenses"
        value = f"{item['amount']:.2f}" if is_expense else f"{item['step_count']:,}"
        what = (
            f"much did I spend on {item['expense_type']}" if is_expense else "many steps did I do"
        )
        if said := _shared(session, {value}):
            week.notes.append(note := Note(said, at, 0.3, kind=what))
            trivia.append(Question(f"How {what} on {at.day} {at:%B %Y}?", note, value))


def archive(data: Path, random: Random, every: int) -> list[Week]:
    """Reference facts of mixed importance. Half arrive at once, and most are never asked for."""
    sets = json.loads((data / "factconsolidation" / "single-hop.json").read_bytes())
    facts: dict[str, tuple[str, str]] = {}
    for fact in re.findall(r"(?m)^\d+\. (.+)$", sets[0]["context"]):
        if parts := re.fullmatch(r"(.{15,} (?:is|of|in|to|by)) (.+)\.", fact):
            facts.setdefault(parts[1], (fact, parts[2]))
    waiting: Iterator[str] = iter(random.sample(list(facts), len(facts)))
    known: list[Question] = []
    askable: list[Question] = []
    weeks = _empty_weeks()
    for number, week in enumerate(weeks):
        week.questions += random.sample(askable, min(3, len(askable)))
        for _, opening in zip(range(2 if number else 100), waiting, strict=False):
            fact, value = facts[opening]
            note = Note(fact, _during(week, random), random.choice((0.3, 0.4, 0.5, 0.7)))
            week.notes.append(note)
            known.append(Question(f"{opening} what?", note, value))
        if number % every == 0:
            askable = known.copy()
    return _batched(weeks, every)


WORKLOADS: dict[str, Callable[[Path, Random, int], list[Week]]] = {
    "operations": operations,
    "assistant": assistant,
    "archive": archive,
}


def _empty_weeks() -> list[Week]:
    return [Week(START + timedelta(weeks=number + 1)) for number in range(WEEKS)]


def _batched(weeks: list[Week], every: int) -> list[Week]:
    """Notes wait for the next week that writes, since commits are what a trial spends time on."""
    waiting: list[Note] = []
    for number, week in enumerate(weeks):
        waiting += week.notes
        week.notes, waiting = ([], waiting) if number % every else (waiting, [])
    return weeks


def _during(week: Week, random: Random) -> datetime:
    return week.ends_at - timedelta(seconds=random.randrange(1, 7 * 86400))


def _details(session: dict[str, Any]) -> dict[str, Any]:
    return session["operation_details"] or {}


def _is_preference(session: dict[str, Any]) -> bool:
    return bool(session["session_type"] == "preference")


def _user_turns(session: dict[str, Any]) -> list[dict[str, Any]]:
    return [turn for turn in session["conversation"] if turn["speaker"] == "user_agent"]


def _shared(session: dict[str, Any], values: set[str]) -> str | None:
    """The first turn that carries a fact and names one of these."""
    said = (turn["message"] for turn in _user_turns(session) if turn["share_memory"])
    return next((text for text in said if any(v.lower() in text.lower() for v in values)), None)
