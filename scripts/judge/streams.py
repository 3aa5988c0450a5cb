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


@dataclass(frozen=True, slots=True, kw_only=True)
class Line:
    id: int
    days_ago: float
    source: str
    text: str
    claims: tuple[LabelledClaim, ...]
    # The words that name what the claims are about, where a later claim leans on them.
    topic: tuple[int, int] | None = None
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
    files = sorted((STREAMS / folder).glob("*.notes.tsv"))
    return [[_line(row) for row in read_table(file)] for file in files]


def _line(row: dict[str, str]) -> Line:
    """`claims` reads like `0:talk 14:state>41`: where each begins, its kind, and what ends it."""
    marks = [each.split(":") for each in row["claims"].split()]
    ends = [*(int(start) for start, _ in marks[1:]), len(row["text"])]
    claims = []
    for (start, mark), end in zip(marks, ends, strict=True):
        kind, _, ender = mark.partition(">")
        claims.append(LabelledClaim(int(start), end, kind, int(ender) if ender else None))
    fate, _, other = row["fate"].partition(":")
    first, _, last = row["topic"].partition("-")
    return Line(
        id=int(row["id"]),
        days_ago=float(row["days_ago"]),
        source=row["source"],
        text=row["text"],
        claims=tuple(claims),
        topic=(int(first), int(last)) if first else None,
        repeats=int(other) if fate == "repeat" else None,
        unsure=frozenset(map(int, row["unsure"].split())),
    )
