"""Rows from a table whose header is among its first lines."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from ebbtide.cli.importing.source import (
    LONGEST_ROW,
    TOO_LONG,
    BadRow,
    CannotContinueError,
    Row,
    Source,
    UnknownFileError,
)
from ebbtide.cli.output import counted, warn

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 20


def normal(column: str) -> str:
    """ "Observed At", "observedAt" and "observed_at" name the same column."""
    return re.sub(r"[\s_-]", "", column).casefold()


def header_in(line: str, text_column: str) -> tuple[str, list[str]] | None:
    """The delimiter and column names, if this line is a header that has the text column."""
    csv.field_size_limit(LONGEST_ROW)
    for delimiter in _DELIMITERS:
        names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        if normal(text_column) in map(normal, names):
            return delimiter, [name.strip() for name in names]
    return None


def _records(
    lines: Iterator[tuple[int, str | None]], delimiter: str
) -> Iterator[tuple[int, list[str]] | BadRow]:
    again: deque[tuple[int, str | None]] = deque()
    taken: list[tuple[int, str | None]] = []

    def one_record() -> Iterator[str]:
        size = 0
        while entry := again.popleft() if again else next(lines, None):
            taken.append(entry)
            size += len(entry[1] or "")
            if len(taken) > 1 and (entry[1] is None or size > LONGEST_ROW):
                raise CannotContinueError(
                    taken[0][0], "A quote opens here and runs for over 1 MiB."
                )
            yield entry[1] or ""

    while True:
        taken.clear()
        reader = csv.reader(one_record(), delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells = next(reader, None)
        except csv.Error:
            # A stray quote has swallowed the lines after it, which may be good rows.
            again.extendleft(reversed(taken[1:]))
            yield BadRow(taken[0][0], 'Its quotes do not pair up. Within quotes, write " as "".')
            continue
        if cells is None:
            return
        line, text = taken[0]
        yield BadRow(line, TOO_LONG) if text is None else (line, cells)


def _find_header(
    source: Source, lines: Iterator[tuple[int, str | None]], text_column: str
) -> tuple[str, list[str]]:
    for above, (line, text) in enumerate(islice(lines, _LINES_ABOVE_HEADER)):
        if header := header_in(text or "", text_column):
            named = [name for name in header[1] if name]
            if len(set(named)) < len(named):
                raise CannotContinueError(line, "Two columns have the same name. Rename one.")
            if above:
                warn(f"The header is on line {line}; the lines above it are left out.")
            return header
    raise UnknownFileError(
        1,
        f"No column is named {text_column!r} in {source.first_line!r:.300}. "
        "Name the column that holds the text with --text COLUMN.",
    )


def csv_rows(source: Source, text_column: str) -> Iterator[Row | BadRow]:
    lines = source.lines()
    delimiter, names = _find_header(source, lines, text_column)
    width = max(index for index, name in enumerate(names, 1) if name)
    columns = [name or f"column_{index}" for index, name in enumerate(names[:width], 1)]
    for record in _records(lines, delimiter):
        if isinstance(record, BadRow):
            yield record
            continue
        line, cells = record[0], [cell.strip() for cell in record[1]]
        # Files that were joined repeat their header.
        if not any(cells) or cells == names:
            continue
        if len(cells) < width or any(cells[width:]):
            problem = f"The row has {counted(len(cells), 'cell')} and the header {width}."
            advice = f" Put quotes around a value that holds {delimiter!r}."
            yield BadRow(line, problem + advice * (len(cells) > width))
        else:
            named = dict(zip(columns, cells, strict=False))
            yield Row(line, named, typed=False, delimiter=delimiter)
