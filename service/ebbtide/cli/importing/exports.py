"""Reads another product's export record by record, so that a bad one spoils no other."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from ebbtide.cli.importing.conversations import Found
from ebbtide.cli.importing.formats import LONGEST_RECORD
from ebbtide.cli.importing.json_rows import json_records
from ebbtide.cli.importing.products.product import Conversation, Note, Product, Reading
from ebbtide.cli.importing.source import BadRow, Row, Source
from ebbtide.cli.importing.summary import Summary
from ebbtide.cli.importing.times import TimeReader
from ebbtide.integrations.turns import speech
from ebbtide.reading.secrets import masked


@dataclass
class Export:
    """What one file holds."""

    file: str
    product: Product
    summary: Summary
    conversations: list[Found] = field(default_factory=list)
    _notes: dict[tuple[str, str, str], tuple[int, Note]] = field(default_factory=dict)

    def read(self, source: Source, times: TimeReader) -> Iterator[None]:
        """Yields after each record."""
        reading = Reading(times, self.summary.left_out)
        for record in self.product.arrange(json_records(source.pieces, LONGEST_RECORD)):
            if isinstance(record, BadRow):
                self.summary.refuse(self.file, record.line, record.problem)
            elif record.value is not None:
                self._take(record.line, record.value, reading)
            yield

    def rows(self) -> list[Row]:
        """The notes, oldest first."""

        def age(each: tuple[int, Note]) -> float:
            return each[1].observed_at.timestamp() if each[1].observed_at else float("inf")

        rows = []
        for line, note in sorted(self._notes.values(), key=age):
            cells = self._without_secrets(asdict(note))
            cells["metadata"]["imported_from"] = self.product.key
            rows.append(Row(line, cells, typed=True))
        return rows

    def _take(self, line: int, value: Any, reading: Reading) -> None:
        try:
            for each in list(self.product.read(value, reading)):
                if isinstance(each, Conversation):
                    metadata = {"imported_from": self.product.key}
                    metadata |= {"title": self._without_secrets(each.title)} if each.title else {}
                    self.conversations.append(Found(each, self.file, line, metadata))
                else:
                    self._notes.setdefault((each.text, each.subject, each.thread), (line, each))
        except (KeyError, ValueError, TypeError, AttributeError, RecursionError) as error:
            cause = str(error) if isinstance(error, ValueError) else "a field has the wrong type"
            cause = f"it has no {error}" if isinstance(error, KeyError) else cause
            problem = f"This cannot be read as {self.product.title}: {cause}."
            self.summary.refuse(self.file, line, problem)

    def _without_secrets(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._without_secrets(each) for name, each in value.items()}
        if isinstance(value, list):
            return [self._without_secrets(each) for each in value]
        if isinstance(value, str):
            value, count = masked(speech(value, self.summary.left_out))
            self.summary.masked += count
        return value.isoformat() if isinstance(value, datetime) else value
