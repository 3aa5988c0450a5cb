"""Model-labelled pairs, as they are kept in this folder."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .streams import read_table

TRAINING = Path(__file__).with_name("pairs")
REWORDINGS = Path(__file__).with_name("rewordings")
DEV = Path(__file__).with_name("held_out") / "dev.tsv"


@dataclass(frozen=True, slots=True)
class Pair:
    label: str
    kind: str
    earlier: str
    later: str
    # Where only part of the earlier note is replaced: the words of that part.
    ended: tuple[str, ...] = ()


def read_pairs(files: Iterable[Path]) -> list[Pair]:
    return [
        Pair(row["label"], row["kind"], row["earlier"], row["later"], _ended(row))
        for file in sorted(files)
        for row in read_table(file)
    ]


def _ended(row: dict[str, str]) -> tuple[str, ...]:
    return (row["ended"],) if row.get("ended") else ()
