"""The part of a commit that keeps each memory linked to the entities that it names."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from ebbtide_graph.database import Row
from ebbtide_graph.entities.names import namings
from ebbtide_graph.records import Memory
from ebbtide_graph.rows import to_row

_what_names_rest_on = attrgetter(
    "judged_text", "reading", "kind", "subject", "source", "valid_from", "ends_at"
)


def naming_steps(
    created: Sequence[Memory], changed: Iterable[tuple[Memory, Memory]]
) -> dict[str, list[Row]]:
    dropped, linked = [], [(each, namings(each)) for each in created]
    for before, after in changed:
        if _what_names_rest_on(before) != _what_names_rest_on(after):
            old, new = namings(before), namings(after)
            if old != new or _repeated(before) != _repeated(after):
                dropped += [{"id": before.id}] if old else []
                linked.append((after, new))
    return {
        "drop_names": dropped,
        "put_names": [
            {"id": memory.id, "ends": memory.ends_at.isoformat(), "names": [*map(to_row, names)]}
            for memory, names in linked
            if names
        ],
    }


def _repeated(memory: Memory) -> tuple[object, ...]:
    return memory.subject, memory.valid_from, memory.ends_at
