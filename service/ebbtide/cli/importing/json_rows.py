"""Records and rows from JSON Lines, a JSON array, or objects printed one after another."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from ebbtide import limits
from ebbtide.cli.importing.source import (
    LONGEST_ROW,
    NOT_UTF8,
    TOO_LONG,
    UNDECODABLE,
    BadRow,
    Row,
    Source,
    whole_lines,
)
from ebbtide.client.encoding import LARGEST_EXACT_INT

_STRUCTURE = re.compile(r'[\\"\[\]{},\n]')


@dataclass(frozen=True)
class Record:
    line: int
    value: Any
    # How many of the file's arrays came before the one that holds it.
    array: int = 0


def _whole_number(digits: str) -> int | str:
    """Long ids keep their digits by becoming text."""
    return int(digits) if len(digits) < 20 and abs(int(digits)) <= LARGEST_EXACT_INT else digits


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise ValueError(f"{name!r:.80} is given twice")
        found[name] = value
    return found


def parse_json(text: str) -> Any:
    """Raises ValueError, with the cause in a few words."""
    try:
        return json.loads(text, parse_int=_whole_number, object_pairs_hook=_object, strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(error.msg.removesuffix(" at")) from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _record(line: int, text: str | None, longest: int, array: int = 0) -> Record | BadRow:
    if text is None:
        over = f"The record is over {longest // limits.KIB**2} MiB."
        return BadRow(line, TOO_LONG if longest == LONGEST_ROW else over)
    if UNDECODABLE.search(text):
        return BadRow(line, NOT_UTF8)
    try:
        return Record(line, parse_json(text), array)
    except ValueError as error:
        return BadRow(line, f"This is not valid JSON: {error}.")


class _Splitter:
    """Cuts a document into its rows without parsing them, so that one bad row spoils no other."""

    def __init__(self, longest: int) -> None:
        self.in_array = False
        self.arrays_closed = 0
        self._longest = longest
        self._depth = 0
        self._in_string = False
        self._escaped_at = -1
        self._line = 0
        self._parts: list[str] = []
        self._size = 0

    def feed(self, line: int, piece: str) -> Iterator[tuple[int, str | None]]:
        start = 0
        for found in _STRUCTURE.finditer(piece):
            mark, at = found[0], found.start()
            if self._in_string:
                if at != self._escaped_at:
                    self._in_string = mark not in '"\n'
                    self._escaped_at = at + 1 if mark == "\\" else -1
            elif mark == '"':
                self._in_string = True
            elif self._depth == 0 and (mark in ",]" or (mark == "[" and not self.in_array)):
                self.in_array = self.in_array if mark == "," else mark == "["
                self._keep(line, piece[start:at])
                start = at + 1
                yield from self.flush()
                self.arrays_closed += mark == "]"
            elif mark in "[{":
                self._depth += 1
            elif mark in "]}" and self._depth:
                self._depth -= 1
                if self._depth == 0:
                    self._keep(line, piece[start : at + 1])
                    start = at + 1
                    yield from self.flush()
        self._keep(line, piece[start:])
        self._escaped_at -= len(piece)

    def _keep(self, line: int, text: str) -> None:
        if not self._size:
            text, self._line = text.lstrip(), line
        self._size += len(text)
        if text and self._size <= self._longest:
            self._parts.append(text)

    def flush(self) -> Iterator[tuple[int, str | None]]:
        if self._size:
            yield self._line, "".join(self._parts) if self._size <= self._longest else None
        self._parts, self._size = [], 0


def json_records(pieces: Iterator[tuple[int, str]], longest: int) -> Iterator[Record | BadRow]:
    # A comment or a title above the data is a bad row, and does not decide how the rest is read.
    for line, piece in pieces:
        if (first := piece.strip()).startswith(("[", "{", '"')):
            runs_on = first.endswith(("{", "[", ",")) and not first.endswith("},")
            is_document = first[0] == "[" or (first[0] == "{" and runs_on)
            read = _document_records if is_document else _line_records
            yield from read(chain([(line, piece)], pieces), longest)
            return
        if first:
            yield _record(line, first, longest)


def _line_records(pieces: Iterator[tuple[int, str]], longest: int) -> Iterator[Record | BadRow]:
    for line, text in whole_lines(pieces, longest):
        if text is None or text.strip():
            yield _record(line, text and text.strip().removesuffix(","), longest)


def _document_records(pieces: Iterator[tuple[int, str]], longest: int) -> Iterator[Record | BadRow]:
    splitter, line = _Splitter(longest), 1
    for line, piece in pieces:
        for start, text in splitter.feed(line, piece):
            yield _record(start, text, longest, splitter.arrays_closed)
    if unfinished := list(splitter.flush()):
        yield BadRow(unfinished[0][0], "This row never ends, so nothing from here on was read.")
    elif splitter.in_array:
        yield BadRow(line, "The array is not closed: the file may have been cut short.")


def json_rows(source: Source, text_column: str) -> Iterator[Row | BadRow]:
    for record in json_records(source.pieces, LONGEST_ROW):
        if isinstance(record, BadRow):
            yield record
        elif isinstance(value := record.value, str | dict):
            yield Row(record.line, {text_column: value} if isinstance(value, str) else value, True)
        else:
            yield BadRow(record.line, "A row is a JSON object or a string.")
