"""Streams one file's notes to the service, and counts what became of them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ebbtide import Client
from ebbtide.cli.importing.notes import NoteMaker
from ebbtide.cli.importing.source import BadRow, CannotContinueError, Row
from ebbtide.cli.importing.summary import Summary
from ebbtide.client.batches import NoteResult
from ebbtide.errors import AlreadyExistsError


@dataclass(frozen=True)
class _Sent:
    line: int
    own_request_id: bool


class NoteStream:
    def __init__(
        self,
        file: str,
        maker: NoteMaker,
        request_id: Callable[[Mapping[str, Any]], str],
        summary: Summary,
    ) -> None:
        self._file = file
        self._maker = maker
        self._request_id = request_id
        self._summary = summary
        self._sent: deque[_Sent] = deque()
        self._stop: CannotContinueError | None = None

    def send(self, client: Client, rows: Iterable[Row | BadRow]) -> Iterator[int]:
        """Yields how many notes have been answered."""
        for done, result in enumerate(client.remember_each(self._notes(rows)), 1):
            self._count(self._sent.popleft(), result)
            yield done
        if self._stop:
            raise self._stop

    def _notes(self, rows: Iterable[Row | BadRow]) -> Iterator[dict[str, Any]]:
        try:
            for row in rows:
                if isinstance(row, BadRow):
                    self._summary.refuse(self._file, row.line, row.problem)
                elif note := self._note(row):
                    self._sent.append(_Sent(row.line, "request_id" in note))
                    yield {"request_id": self._request_id(note)} | note
        except CannotContinueError as error:
            # Raised once the notes on their way have their results, so that the summary is true.
            self._stop = error

    def _note(self, row: Row) -> dict[str, Any] | None:
        try:
            return self._maker.make(row)
        except CannotContinueError:
            raise
        except ValueError as error:
            self._summary.refuse(self._file, row.line, str(error))
            return None

    def _count(self, sent: _Sent, result: NoteResult) -> None:
        if result.error is None and not result.replayed:
            self._summary.count(result)
        elif result.error is None or (
            # An id made from the note clashes if what it leaves out has changed, as --no-judge.
            isinstance(result.error, AlreadyExistsError) and not sent.own_request_id
        ):
            self._summary.already_imported += 1
        else:
            self._summary.refuse(self._file, sent.line, str(result.error))
