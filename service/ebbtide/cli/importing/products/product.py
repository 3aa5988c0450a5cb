"""What a product's reader is given, and what it gives back."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ebbtide.cli.importing.json_rows import Record
from ebbtide.cli.importing.source import BadRow
from ebbtide.cli.importing.times import TimeReader
from ebbtide.integrations.turns import Turn

EDITED_AWAY = "messages that were edited or regenerated"

Arrangement = Callable[[Iterable[Record | BadRow]], Iterable[Record | BadRow]]


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """All of a thread, or a part. Either every turn has a time, or none has."""

    thread: str
    turns: Sequence[Turn]
    title: str = ""
    began: datetime | None = None
    # Whether it is a setting that every chat repeats, so that only a change is news.
    is_standing: bool = False


@dataclass(frozen=True, kw_only=True)
class Note:
    text: str
    metadata: Mapping[str, Any]
    subject: str = ""
    thread: str = ""
    observed_at: datetime | None = None
    expires_at: datetime | None = None


@dataclass(frozen=True)
class Reading:
    times: TimeReader
    # How many things were left out, for each reason.
    left_out: Counter[str]

    def time(self, *candidates: object) -> datetime | None:
        """The first that is set."""
        if (given := next(filter(None, candidates), None)) is None:
            return None
        try:
            return self.times.read(str(given))
        except ValueError as error:
            raise ValueError(f"the time {given!r:.80} {error}") from None


@dataclass(frozen=True)
class Product:
    # Stored in the metadata as `imported_from`.
    key: str
    title: str
    recognises: Callable[[Mapping[str, Any]], bool]
    read: Callable[[Any, Reading], Iterable[Conversation | Note]]
    # Joins or parts a file's records, so that each can be read, or refused, by itself.
    arrange: Arrangement = lambda found: found


def shown_branch(parents: Mapping[str, str | None], last: str | None) -> list[str]:
    """Editing a message forks a chat. These are the ids from the first message to `last`."""
    branch: dict[str, None] = {}
    while last is not None and last in parents and last not in branch:
        branch[last] = None
        last = parents[last]
    return list(reversed(branch))


def taken_from(*lists: str) -> Arrangement:
    """Replaces a record that has one of these lists with the records in them."""

    def arrange(records: Iterable[Record | BadRow]) -> Iterator[Record | BadRow]:
        for each in records:
            value = each.value if isinstance(each, Record) and type(each.value) is dict else {}
            if found := [value[name] for name in lists if type(value.get(name)) is list]:
                yield from (Record(each.line, inner) for items in found for inner in items)
            else:
                yield each

    return arrange
