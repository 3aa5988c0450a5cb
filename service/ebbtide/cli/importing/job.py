"""Streams a file's notes to the service, and counts what became of them."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from rich.console import RenderableType

from ebbtide import Client, Outcome
from ebbtide.cli.importing.notes import NoteMaker, RequestIds
from ebbtide.cli.importing.source import BadRow, CannotContinueError, Row, Source
from ebbtide.cli.output import counted, plain, progress_bar, warn
from ebbtide.client.batches import NoteResult
from ebbtide.errors import AlreadyExistsError

_ERRORS_KEPT = 1000


@dataclass
class Summary:
    stored: int = 0
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    retired: int = 0
    already_imported: int = 0
    refused: int = 0
    errors: list[BadRow] = field(default_factory=list)
    metadata_columns: list[str] = field(default_factory=list)

    def view(self) -> Iterator[RenderableType]:
        outcomes = ", ".join(
            f"{self.outcomes[kind]:,} {kind}" for kind in Outcome if self.outcomes[kind]
        )
        yield f"Stored {counted(self.stored, 'note')}{f': {outcomes}' if outcomes else ''}."
        if self.retired:
            yield f"Retired {counted(self.retired, 'earlier belief')}."
        if self.already_imported:
            yield (
                f"Skipped {counted(self.already_imported, 'row')} imported before. "
                "To store such rows anew, give --batch and a new name."
            )
        if self.refused:
            yield f"Refused {counted(self.refused, 'row')}."
        if self.stored and self.metadata_columns:
            yield plain(f"Kept as metadata: {', '.join(self.metadata_columns)}.", "dim")


@dataclass(frozen=True)
class _Sent:
    line: int
    position: int
    own_request_id: bool


class ImportJob:
    def __init__(self, source: Source, maker: NoteMaker, request_ids: RequestIds) -> None:
        self.summary = Summary()
        self._source = source
        self._maker = maker
        self._request_ids = request_ids
        self._sent: deque[_Sent] = deque()
        self._stop: CannotContinueError | None = None

    def run(self, client: Client, rows: Iterable[Row | BadRow]) -> None:
        try:
            with progress_bar("Importing", self._source.size) as update:
                for done, result in enumerate(client.remember_each(self._notes(rows)), 1):
                    sent = self._sent.popleft()
                    self._count(sent, result)
                    update(completed=sent.position, description=counted(done, "note"))
        finally:
            self.summary.errors.sort(key=lambda bad: bad.line)
            self.summary.metadata_columns = list(self._maker.metadata_columns)
        if self._stop:
            raise self._stop

    def _notes(self, rows: Iterable[Row | BadRow]) -> Iterator[dict[str, Any]]:
        try:
            for row in rows:
                if isinstance(row, BadRow):
                    self._refuse(row)
                elif note := self._note(row):
                    self._sent.append(_Sent(row.line, self._source.position, "request_id" in note))
                    yield {"request_id": self._request_ids.next_for(note)} | note
        except CannotContinueError as error:
            # Raised once the notes on their way have their results, so that the summary is true.
            self._stop = error

    def _note(self, row: Row) -> dict[str, Any] | None:
        try:
            return self._maker.make(row)
        except CannotContinueError:
            raise
        except ValueError as error:
            self._refuse(BadRow(row.line, str(error)))
            return None

    def _count(self, sent: _Sent, result: NoteResult) -> None:
        if result.error is None and not result.replayed:
            self.summary.stored += 1
            self.summary.outcomes[result.outcome] += 1
            self.summary.retired += len(result.retired)
        elif result.error is None or (
            # An id made from the note can only clash if --no-judge was switched between runs.
            isinstance(result.error, AlreadyExistsError) and not sent.own_request_id
        ):
            self.summary.already_imported += 1
        else:
            self._refuse(BadRow(sent.line, str(result.error)))

    def _refuse(self, bad: BadRow) -> None:
        warn(f"line {bad.line}: {bad.problem}")
        self.summary.refused += 1
        if len(self.summary.errors) < _ERRORS_KEPT:
            self.summary.errors.append(bad)
