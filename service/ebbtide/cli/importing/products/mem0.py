"""mem0's records, as its `get_all` returns them."""

from collections.abc import Iterator, Mapping
from typing import Any

from ebbtide.cli.importing.products.product import Note, Product, Reading, taken_from
from ebbtide.integrations.turns import speech

_LISTS = ("results", "memories")
# An id would not do: a list of machines has ids and "memory" too.
_OWN_FIELDS = ("user_id", "agent_id", "run_id", "hash", "metadata", "created_at")


def _recognises(record: Mapping[str, Any]) -> bool:
    inner = (each for name in _LISTS if type(record.get(name)) is list for each in record[name])
    return any(
        isinstance(each, dict)
        and isinstance(each.get("memory"), str)
        and not each.keys().isdisjoint(_OWN_FIELDS)
        for each in (record, *inner)
    )


def _read(record: Mapping[str, Any], reading: Reading) -> Iterator[Note]:
    kept = {name: record[name] for name in ("agent_id", "app_id", "categories") if record.get(name)}
    # An agent's own memories have no user, and must not correct another agent's.
    owner = record.get("user_id")
    yield Note(
        text=speech(record["memory"], reading.left_out),
        subject=str(record.get("agent_id") or "" if owner in (None, "") else owner),
        thread=str(record.get("run_id") or ""),
        metadata=kept | (record.get("metadata") or {}),
        # mem0 rewrites a memory in place, so its text is as old as its last update.
        observed_at=reading.time(record.get("updated_at"), record.get("created_at")),
        expires_at=reading.time(record.get("expiration_date")),
    )


RECORDS = Product("mem0", "mem0 records", _recognises, _read, taken_from(*_LISTS))
