"""Rows from JSON Lines, a JSON array, or objects printed one after another."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from ebbtide.cli.importing.source import LONGEST_ROW, TOO_LONG, BadRow, Row, Source
from ebbtide.client.encoding import LARGEST_EXACT_INT

_STRUCTURE = re.compile(r'[\\"\[\]{},\n]')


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


def _row(line: int, text: str | None, text_column: str) -> Row | BadRow:
    if text is None:
        return BadRow(line, TOO_LONG)
    try:
        value = parse_json(text)
    except ValueError as error:
        return BadRow(line, f"This is not valid JSON: {error}.")
    if isinstance(value, str):
        value = {text_column: value}
    if not isinstance(value, dict):
        return BadRow(line, "A row is a JSON object or a string.")
    return Row(line, value, typed=True)


class _Splitter:
    """Cuts a document into its rows without parsing them, so that one bad row spoils no other."""

    def __init__(self) -> None:
        self.in_array = False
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
        if text and self._size <= LONGEST_ROW:
            self._parts.append(text)

    def flush(self) -> Iterator[tuple[int, str | None]]:
        if self._size:
            yield self._line, "".join(self._parts) if self._size <= LONGEST_ROW else None
        self._parts, self._size = [], 0


def json_rows(source: Source, text_column: str) -> Iterator[Row | BadRow]:
    # A comment or a title above the data is a bad row, and does not decide how the rest is read.
    for line, piece in source.pieces:
        if (first := piece.strip()).startswith(("[", "{", '"')):
            source.pieces = chain([(line, piece)], source.pieces)
            read = _document_rows if first[0] == "[" or first == "{" else _line_rows
            yield from read(source, text_column)
            return
        if first:
            yield _row(line, first, text_column)


def _line_rows(source: Source, text_column: str) -> Iterator[Row | BadRow]:
    for line, text in source.lines():
        if text is None or text.strip():
            yield _row(line, text and text.strip().removesuffix(","), text_column)


def _document_rows(source: Source, text_column: str) -> Iterator[Row | BadRow]:
    splitter, line = _Splitter(), 1
    for line, piece in source.pieces:
        yield from (_row(*found, text_column) for found in splitter.feed(line, piece))
    if unfinished := list(splitter.flush()):
        yield BadRow(unfinished[0][0], "This row never ends, so nothing from here on was read.")
    elif splitter.in_array:
        yield BadRow(line, "The array is not closed: the file may have been cut short.")
