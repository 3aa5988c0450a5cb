"""All that the models work out about a text before it meets the store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, TypeVar

from ebbtide.core.context import Context
from ebbtide.core.notes import Wording, embed_wordings
from ebbtide.models.protocols import Reader
from ebbtide.reading.claims import Reading
from ebbtide.reading.scope import Statement
from ebbtide_graph.records import Vector

Item = TypeVar("Item")

# A long note is searched for by this many of its windows and claims from each end.
SEARCHES_FROM_EACH_END = 6


@dataclass(frozen=True, slots=True, eq=False)
class Prepared:
    reading: Reading
    wording: Wording
    # Each claim is searched for alone too, or the rest of the note would drown an aside.
    search_vectors: Sequence[Vector]


class Belief(Protocol):
    """A memory, or what a search gives of one."""

    @property
    def judged_text(self) -> str: ...
    @property
    def reading(self) -> str | None: ...
    @property
    def source(self) -> str: ...
    @property
    def thread(self) -> str: ...
    @property
    def last_observed_at(self) -> datetime: ...
    @property
    def document(self) -> str | None: ...


async def prepare(
    context: Context, readings: Sequence[Reading], known: Mapping[str, Wording] | None = None
) -> list[Prepared]:
    """`known` holds texts that are embedded already."""
    claims = [
        _ends_of([*map(each.words_of, each.facts)]) if len(each.claims) > 1 else []
        for each in readings
    ]
    texts = [*(each.text for each in readings), *(text for own in claims for text in own)]
    wordings = dict(known or {})
    wordings |= await embed_wordings(context.embedder, [x for x in texts if x not in wordings])
    return [
        Prepared(
            reading,
            wordings[reading.text],
            [*_ends_of(wordings[reading.text].vectors), *(wordings[x].vectors[0] for x in own)],
        )
        for reading, own in zip(readings, claims, strict=True)
    ]


async def statements(reader: Reader, beliefs: Sequence[Belief]) -> list[Statement]:
    """One that the loop has not read yet is read here."""
    fresh = iter(await reader.read([each.judged_text for each in beliefs if not each.reading]))
    return [
        Statement(
            Reading.from_stored(each.judged_text, each.reading) if each.reading else next(fresh),
            each.source,
            each.thread,
            each.last_observed_at,
            is_piece=each.document is not None,
        )
        for each in beliefs
    ]


def _ends_of(items: Sequence[Item]) -> list[Item]:
    first, rest = items[:SEARCHES_FROM_EACH_END], items[SEARCHES_FROM_EACH_END:]
    return [*first, *rest[-SEARCHES_FROM_EACH_END:]]
