"""The values in a table's cells, whose numbers are written as in the country that saved it."""

import re
from collections import defaultdict
from enum import StrEnum

from ebbtide.cli.options import scalar
from ebbtide.cli.output import warn

# A float holds no more exactly.
_MOST_DIGITS = 15


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


_NUMBERS = {
    mark: re.compile(
        r"(?P<whole>[+-]?(?:0|[1-9][0-9]*"
        rf"|[1-9][0-9]{{0,2}}(?:[{grouping} '\u00a0\u202f][0-9]{{3}})+))"
        rf"(?:[{decimal}](?P<fraction>[0-9]+))?"
    )
    for mark, decimal, grouping in ((DecimalMark.POINT, ".", ","), (DecimalMark.COMMA, ",", "."))
}


def _number(text: str, mark: DecimalMark) -> float | None:
    found = _NUMBERS[mark].fullmatch(text)
    if not found or sum(map(str.isdigit, text)) > _MOST_DIGITS:
        return None
    whole = re.sub(r"[^0-9-]", "", found["whole"])
    return float(f"{whole}.{found['fraction']}") if found["fraction"] else int(whole)


class CellReader:
    """A cell's value depends on that cell alone, so that a file that grows imports the same."""

    def __init__(self, mark: DecimalMark | None = None) -> None:
        self._mark = mark
        # For each column, its first cell of each kind that bears on how its numbers are written.
        self._examples: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._warned: set[str] = set()

    def read(self, column: str, text: str, delimiter: str) -> str | float | bool:
        plain = scalar(text)
        point, comma = (_number(text, mark) for mark in DecimalMark)
        if point is None and comma is None:
            return plain
        if self._mark:
            number = point if self._mark is DecimalMark.POINT else comma
            return text if number is None else number
        # Where commas part the cells, "3,4" is as likely a list as a number.
        if comma is not None and point is None and "," in text and delimiter != ",":
            self._notice(column, "comma", text)
            return comma
        if point is not None and "," in text and "." in text:
            self._notice(column, "number", text)
            return point
        if isinstance(plain, str):
            self._notice(column, "text" if comma is None or point is None else "unclear", text)
        else:
            self._notice(column, "number" if comma in (None, point) else "point", text)
        return plain

    def _notice(self, column: str, kind: str, text: str) -> None:
        seen = self._examples[column]
        seen.setdefault(kind, text)
        if column in self._warned:
            return
        if example := seen.get("unclear") or (len(seen) > 1 and seen.get("text")):
            problem = f"{example!r} is kept as text, which no test for a number finds"
        elif "comma" in seen and "point" in seen:
            problem = f"{seen['point']!r} is read with a decimal point, unlike {seen['comma']!r}"
        else:
            return
        self._warned.add(column)
        warn(
            f"In the column {column!r}, {problem}. To say how the file writes its numbers, give "
            "--decimal comma or --decimal point."
        )
