"""A LangGraph store. It needs the `langgraph` extra."""

import asyncio
import json
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
    get_text_at_path,
    validate_op_namespace,
)
from langgraph.store.memory import InMemoryStore

from ebbtide import Client, Memory, limits
from ebbtide.errors import FailedPreconditionError, NotFoundError

# Keeps items apart from the keys of other notes in the same Ebbtide namespace.
KEY_PREFIX = "langgraph:"
# Pages are cut from one ranking of this length, since a ranking depends on its limit.
USUAL_DEPTH = 100

_COMPARISONS = {f"${name}": getattr(operator, name) for name in ("eq", "ne", "gt", "lt")} | {
    "$gte": operator.ge,
    "$lte": operator.le,
}

Scored = tuple[Memory, float | None]


class EbbtideStore(BaseStore):
    """Keeps each item as a pinned memory under a key, in the namespace of `client`.

    `fields` are the paths that a query searches, unless `put` names others; by default, all.
    """

    supports_ttl = True

    def __init__(
        self, client: Client, *, fields: Sequence[str] | None = None, ttl: TTLConfig | None = None
    ) -> None:
        self._client = client
        self._fields = fields
        self.ttl_config = ttl

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, reads come before writes and an item's last write wins."""
        ops = list(ops)
        for op in ops:
            validate_op_namespace(op)
        results = [self._read(op) for op in ops]
        for put in {(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}.values():
            self._write(put)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, ops)

    def _read(self, op: Op) -> Result:
        match op:
            case GetOp():
                memory = self._current(op)
                if memory and op.refresh_ttl:
                    self._refresh(memory)
                return Item(**_item_fields(memory)) if memory else None
            case SearchOp():
                return self._search(op)
            case ListNamespacesOp():
                paths = InMemoryStore()
                subjects = {each.subject for each in self._under(())}
                paths.batch(PutOp(tuple(each.split(".")), "", {}) for each in subjects)
                return paths.batch([op])[0]
            case PutOp():
                return None

    def _current(self, op: GetOp | PutOp) -> Memory | None:
        try:
            memory = self._client.get(key=KEY_PREFIX + op.key, subject=".".join(op.namespace))
        except NotFoundError:
            return None
        if "langgraph_value" in memory.metadata:
            return memory
        # Another note repeated its text. A listing shows the metadata of the latest put instead.
        return next((each for each in self._under(op.namespace) if each.id == memory.id), None)

    def _write(self, op: PutOp) -> None:
        if op.value is None:
            if memory := self._current(op):
                with suppress(FailedPreconditionError):  # Another caller deleted it first.
                    self._client.retract(memory.id, reason="Deleted from the LangGraph store.")
            return
        value = dict(op.value)
        text = "" if op.index is False else _searchable(value, op.index or self._fields).strip()
        stored = self._client.remember(
            text or f"The item {op.key}",
            subject=".".join(op.namespace),
            key=KEY_PREFIX + op.key,
            source="langgraph",
            pinned=True,
            judge=False,
            expires_at=None if op.ttl is None else _in_minutes(op.ttl),
            metadata={
                # As text, since metadata would turn 1.0 into 1 and sort the keys.
                "langgraph_value": json.dumps(value, ensure_ascii=False, separators=(",", ":")),
                "langgraph_under": [
                    ".".join(op.namespace[:depth]) for depth in range(len(op.namespace) + 1)
                ],
                "langgraph_searchable": bool(text),
                "langgraph_ttl": op.ttl,
            },
        ).memory
        if op.ttl is not None and stored.observation_count > 1:
            # The same text again is merged, and keeps its end if that is later.
            self._client.update(stored.id, expires_at=_in_minutes(op.ttl))

    def _search(self, op: SearchOp) -> list[SearchItem]:
        matching = (
            (memory, score)
            for memory, score in self._candidates(op)
            if not op.filter or _matches(_value(memory), op.filter)
        )
        page = list(islice(matching, op.offset, op.offset + op.limit))
        if op.refresh_ttl:
            for memory, _ in page:
                self._refresh(memory)
        return [SearchItem(**_item_fields(memory), score=score) for memory, score in page]

    def _candidates(self, op: SearchOp) -> Iterator[Scored]:
        """The query's hits, and then all other items with no score."""
        ranked: dict[str, Scored] = {}
        if op.query and op.query.strip():
            is_shallow = not op.filter and op.offset + op.limit <= USUAL_DEPTH
            hits = self._client.recall(
                op.query,
                USUAL_DEPTH if is_shallow else limits.RESULTS,
                where=_within(op.namespace_prefix),
                peek=True,
            )
            ranked = {
                hit.memory.id: (hit.memory, hit.score)
                for hit in hits
                if _is_item(hit.memory) and hit.memory.metadata["langgraph_searchable"]
            }
        yield from ranked.values()
        yield from (
            (each, None) for each in self._under(op.namespace_prefix) if each.id not in ranked
        )

    def _under(self, prefix: tuple[str, ...]) -> Iterator[Memory]:
        return filter(_is_item, self._client.list(where=_within(prefix)))

    def _refresh(self, memory: Memory) -> None:
        if minutes := memory.metadata["langgraph_ttl"]:
            with suppress(FailedPreconditionError):  # It ended after it was read.
                self._client.update(memory.id, expires_at=_in_minutes(minutes))


def _within(prefix: tuple[str, ...]) -> dict[str, str]:
    return {"langgraph_under": ".".join(prefix)}


def _in_minutes(minutes: float) -> datetime:
    return datetime.now(UTC) + timedelta(minutes=minutes)


def _is_item(memory: Memory) -> bool:
    return memory.key.startswith(KEY_PREFIX)


def _value(memory: Memory) -> Any:
    return json.loads(memory.metadata["langgraph_value"])


def _item_fields(memory: Memory) -> dict[str, Any]:
    return {
        "namespace": tuple(memory.subject.split(".")),
        "key": memory.key.removeprefix(KEY_PREFIX),
        "value": _value(memory),
        "created_at": memory.valid_from,
        "updated_at": memory.last_observed_at,
    }


def _searchable(value: dict[str, Any], paths: Sequence[str] | None) -> str:
    if paths:
        return "\n".join(text for path in paths for text in get_text_at_path(value, path))
    return "\n".join(
        f"{name}: {part if isinstance(part, str) else json.dumps(part, ensure_ascii=False)}"
        for name, part in value.items()
    )


def _matches(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, list | tuple):
        is_as_long = isinstance(value, list) and len(value) == len(wanted)
        return is_as_long and all(map(_matches, value, wanted))
    if not isinstance(wanted, Mapping):
        return bool(value == wanted)
    if any(name.startswith("$") for name in wanted):
        return all(_compares(value, name, operand) for name, operand in wanted.items())
    return isinstance(value, dict) and all(
        _matches(value.get(name), part) for name, part in wanted.items()
    )


def _compares(value: Any, name: str, operand: Any) -> bool:
    if name not in _COMPARISONS:
        raise ValueError(f"A filter takes {', '.join(_COMPARISONS)}, not {name}.")
    try:
        return bool(_COMPARISONS[name](value, operand))
    except TypeError:  # The field is missing, or of another type.
        return False
