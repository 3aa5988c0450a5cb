"""A text file read in bounded pieces, so that no line is ever held whole unless it is short."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from ebbtide import limits
from ebbtide.cli.importing.files import ZIP_DAMAGE, File
from ebbtide.cli.importing.unreadable import UTF16_MARKS
from ebbtide.errors import InvalidArgumentError

# Room for the largest note with every character escaped.
LONGEST_ROW = limits.KIB * limits.KIB
TOO_LONG = f"The row is over 1 MiB; a note's text may take {limits.TEXT_BYTES // limits.KIB} KiB."
UNDECODABLE = re.compile(r"[\udc80-\udcff]")
WRONG_ENCODING = "Save the file as UTF-8, or name its encoding, as in --encoding cp1252."
NOT_UTF8 = f"It holds bytes that are not UTF-8. {WRONG_ENCODING}"


class CannotContinueError(InvalidArgumentError):
    """Something that makes every further row doubtful."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.line, self.problem = line, problem


class UnknownFileError(CannotContinueError):
    """The file holds something other than notes."""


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
    def __init__(self, file: File, encoding: str | None = None) -> None:
        self.name = file.name
        self.size = file.size
        self.position = 0
        self.is_utf16 = encoding is None and file.head.startswith(UTF16_MARKS)
        encoding = encoding or ("utf-16" if self.is_utf16 else "utf-8")
        try:
            self._stream = io.TextIOWrapper(file.stream, encoding, errors="surrogateescape")
        except LookupError:
            raise InvalidArgumentError(f"There is no text encoding named {encoding}.") from None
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
        except ZIP_DAMAGE as error:
            raise CannotContinueError(self._line, f"The zip is damaged: {error}.") from None

    def ahead(self, characters: int) -> Iterator[tuple[int, str]]:
        """About so many characters of what comes next, which will then be read again."""
        seen: list[tuple[int, str]] = []
        rest = self.pieces
        self.pieces = chain(seen, rest)
        for line, piece in rest:
            seen.append((line, piece))
            yield line, piece
            if (characters := characters - len(piece)) < 0:
                return

    def lines(self) -> Iterator[tuple[int, str | None]]:
        return whole_lines(self.pieces, LONGEST_ROW)


def whole_lines(
    pieces: Iterable[tuple[int, str]], longest: int
) -> Iterator[tuple[int, str | None]]:
    """Each line with its number, or None in place of one that is too long."""
    parts: list[str] = []
    size = line = 0
    for line, piece in pieces:
        size += len(piece)
        if size <= longest:
            parts.append(piece)
        if piece.endswith("\n"):
            yield line, "".join(parts) if size <= longest else None
            parts, size = [], 0
    if size:
        yield line, "".join(parts) if size <= longest else None
