"""Model-labelled pairs, as they are kept in this folder."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

TRAINING = Path(__file__).with_name("pairs")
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
    pairs: list[Pair] = []
    for file in sorted(files):
        with file.open(encoding="utf-8", newline="") as lines:
            rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
            pairs.extend(
                Pair(row["label"], row["kind"], row["earlier"], row["later"]) for row in rows
            )
    return pairs
