"""Memora's chats and how its questions are scored. Peers import it, so it needs no package."""

import gzip
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

VALUE_FIELDS = ("value", "item", "amount", "step_count")
WEEK = timedelta(weeks=1)


@dataclass(frozen=True)
class Message:
    role: str
    text: str
    at: datetime
    # By the data's own mark.
    has_a_fact: bool


@dataclass(frozen=True)
class Asked:
    text: str
    current: list[str]
    # Each value that was dropped, and when.
    dropped: list[tuple[str, datetime]]


@dataclass(frozen=True)
class Persona:
    name: str
    sessions: dict[str, list[Message]]
    questions: list[Asked]


# A hit's text, and when it was first said.
Shown = tuple[str, datetime]


def personas(data: Path, period: str, names: Sequence[str] = ()) -> Iterator[Persona]:
    """Shifted by whole weeks, to end in the past week. Only values that a user typed count."""
    for file in sorted((data / "memora" / period).glob("*.sessions.jsonl.gz")):
        name = file.name.partition(".")[0]
        if names and name not in names:
            continue
        sessions = _sessions([*map(json.loads, gzip.decompress(file.read_bytes()).splitlines())])
        typed = "\n".join(x.text for each in sessions.values() for x in each if x.role == "user")
        groups = json.loads(file.with_name(f"{name}.questions.json").read_bytes())["questions"]
        asked = [
            _asked(each, sessions, _plain(typed))
            for group in groups.values()
            for each in group
            if not each["question_id"].startswith("content_")
        ]
        yield Persona(name, sessions, asked)


def found(asked: Asked, hits: Sequence[Shown]) -> float:
    text = _plain("\n".join(text for text, _ in hits))
    return fmean(_holds(text, each) for each in asked.current)


def is_stale(asked: Asked, hits: Sequence[Shown]) -> bool:
    return any(
        _holds(_plain(text), x) and at < end for x, end in asked.dropped for text, at in hits
    )


def scores(answered: Sequence[tuple[Asked, Sequence[Shown]]]) -> dict[str, float]:
    shares = [found(*each) for each in answered if each[0].current]
    stale = [is_stale(*each) for each in answered if each[0].dropped]
    return {
        "found": fmean(shares),
        "found_of": len(shares),
        "stale": sum(stale),
        "stale_of": len(stale),
    }


def _sessions(rows: Sequence[dict[str, Any]]) -> dict[str, list[Message]]:
    days = [datetime.fromisoformat(each["date"]).replace(tzinfo=UTC) for each in rows]
    shift = WEEK * ((datetime.now(UTC) - max(days) - timedelta(days=1)) // WEEK)
    return {
        str(row["session_id"]): [
            Message(
                "user" if turn["speaker"] == "user_agent" else "assistant",
                turn["message"],
                day + shift + timedelta(minutes=5 * (number - days.index(day)), seconds=place),
                turn["share_memory"],
            )
            for place, turn in enumerate(row["conversation"])
        ]
        for number, (row, day) in enumerate(zip(rows, days, strict=True))
    }


def _asked(row: dict[str, Any], sessions: dict[str, list[Message]], typed: str) -> Asked:
    items = (row.get("forgetting_evidence") or {}).get("forgotten_items", [])
    forgotten = [each for each in items if "value" in each]
    dropped = [(_plain(str(x["value"])), sessions[str(x["session_id"])][0].at) for x in forgotten]
    current = dict.fromkeys(_values(row["memory_evidence"]))
    return Asked(
        row["question"],
        [each for each in current if _holds(typed, each)],
        [each for each in dropped if _holds(typed, each[0])],
    )


def _values(evidence: object) -> Iterator[str]:
    if isinstance(evidence, list):
        for each in evidence:
            yield from _values(each)
    elif isinstance(evidence, dict):
        for name, each in evidence.items():
            # Beside a list of days, "step_count" is the length of the list.
            if name in VALUE_FIELDS and "step_data" not in evidence and isinstance(each, float):
                yield f"{each:.2f}"
            elif (
                name in VALUE_FIELDS and "step_data" not in evidence and isinstance(each, str | int)
            ):
                yield _plain(str(each))
            else:
                yield from _values(each)


def _plain(text: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3})", "", text).casefold()


def _holds(text: str, value: str) -> bool:
    return re.search(rf"(?<![\w.]){re.escape(value)}(?!\w)", text) is not None
