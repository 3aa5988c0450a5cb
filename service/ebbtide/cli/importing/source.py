"""A text file read in bounded pieces, so that no line is ever held whole unless it is short."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from ebbtide import limits
from ebbtide.errors import InvalidArgumentError

# Room for the largest note with every character escaped.
LONGEST_ROW = limits.KIB * limits.KIB
TOO_LONG = f"The row is over 1 MiB; a note's text may take {limits.TEXT_BYTES // limits.KIB} KiB."
UNDECODABLE = re.compile(r"[\udc80-\udcff]")
WRONG_ENCODING = "Save the file as UTF-8, or name its encoding, as in --encoding cp1252 or utf-16."


class CannotContinueError(InvalidArgumentError):
    """Something that makes every further row doubtful."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, Any]
    # Whether the values have types of their own, as in JSON.
    typed: bool
    # What parts the cells, in a table.
    delimiter: str = ""


@dataclass(frozen=True)
class BadRow:
    line: int
    problem: str


class Source:
    def __init__(self, stream: TextIO, name: str, size: int | None) -> None:
        self.name = name
        self.size = size
        self.position = 0
        self._stream = stream
        self._line = 1
        pieces = self._read()
        first = next((piece for piece in pieces if not piece[1].isspace()), (1, ""))
        self.first_line = first[1].strip()
        if "\0" in self.first_line or UNDECODABLE.match(self.first_line):
            raise CannotContinueError(first[0], f"This is not UTF-8 text. {WRONG_ENCODING}")
        self.pieces: Iterator[tuple[int, str]] = chain([first], pieces)

    def _read(self) -> Iterator[tuple[int, str]]:
        try:
            while piece := self._stream.readline(LONGEST_ROW):
                self.position += len(piece)
                # Files that were joined have a byte-order mark at the start of each.
                yield self._line, piece.removeprefix("\ufeff")
                self._line += piece.endswith("\n")
        except UnicodeError as error:
            raise CannotContinueError(self._line, f"{error}. {WRONG_ENCODING}") from None

    def lines(self) -> Iterator[tuple[int, str | None]]:
        """Each line with its number, or None in place of one that is too long."""
        refused = None
        for line, piece in self.pieces:
            if line == refused:
                continue
            if len(piece) >= LONGEST_ROW - 1 and not piece.endswith("\n"):
                refused = line
            yield line, None if line == refused else piece


@contextmanager
def open_source(path: Path, encoding: str) -> Iterator[Source]:
    piped = str(path) == "-"
    with sys.stdin.buffer if piped else path.open("rb") as binary:
        try:
            stream = io.TextIOWrapper(binary, encoding, errors="surrogateescape")
        except LookupError:
            raise InvalidArgumentError(f"There is no text encoding named {encoding}.") from None
        yield Source(stream, path.name, None if piped else path.stat().st_size or None)
