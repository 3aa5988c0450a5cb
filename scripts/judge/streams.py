"""Model-written streams of notes, with each line's claims and what became of them."""

import csv
from dataclasses import dataclass
from pathlib import Path

STREAMS = Path(__file__).with_name("streams")


@dataclass(frozen=True, slots=True)
class LabelledClaim:
    start: int
    end: int
    kind: str
    ended_by: int | None
    # None where a stream has no such labels.
    is_task: bool | None = None
    leans: bool | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Line:
    id: int
    days_ago: float
    source: str
    thread: str = ""
    text: str
    claims: tuple[LabelledClaim, ...]
    # The words that name what the claims are about, where a later claim leans on them.
    topic: tuple[int, int] | None = None
    # None if its names were not labelled.
    names: tuple[tuple[int, int], ...] | None = None
    repeats: int | None = None
    # The earlier lines against which a careful reader could go either way.
    unsure: frozenset[int] = frozenset()

    @property
    def facts(self) -> list[LabelledClaim]:
        return [each for each in self.claims if each.kind not in ("talk", "log")]


def read_table(file: Path) -> list[dict[str, str]]:
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


def read_streams(folder: str) -> list[list[Line]]:
    return [*map(read_stream, sorted((STREAMS / folder).glob("*.notes.tsv")))]


def read_stream(file: Path) -> list[Line]:
    return [_line(row) for row in read_table(file)]


def _span(text: str) -> tuple[int, int]:
    first, last = text.split("-")
    return int(first), int(last)


def _line(row: dict[str, str]) -> Line:
    """`claims` reads like `0:talk 14:state>41`: where each begins, its kind, and what ends it.

    `tasks` and `leans` list the beginnings of the claims that are open tasks, or need context.
    """
    marks = [each.split(":") for each in row["claims"].split()]
    ends = [*(int(start) for start, _ in marks[1:]), len(row["text"])]
    claims = []
    for (start, mark), end in zip(marks, ends, strict=True):
        kind, _, ender = mark.partition(">")
        flags = (start in row[x].split() if x in row else None for x in ("tasks", "leans"))
        claims.append(LabelledClaim(int(start), end, kind, int(ender) if ender else None, *flags))
    fate, _, other = row["fate"].partition(":")
    return Line(
        id=int(row["id"]),
        days_ago=float(row["days_ago"]),
        source=row["source"],
        thread=row["thread"],
        text=row["text"],
        claims=tuple(claims),
        topic=_span(row["topic"]) if row["topic"] else None,
        names=tuple(map(_span, row["names"].split())) if "names" in row else None,
        repeats=int(other) if fate == "repeat" else None,
        unsure=frozenset(map(int, row["unsure"].split())),
    )
