"""Writes a draft in one transaction, under its namespace's lock."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ebbtide_graph.admin.sizes import SizeLimit, measure, size_of
from ebbtide_graph.commit.entities import naming_steps
from ebbtide_graph.database import Row, Transaction
from ebbtide_graph.draft import Draft
from ebbtide_graph.errors import LeaseLostError, NamespaceClosedError, RevisionMovedError
from ebbtide_graph.records import Edge, EdgeType, Memory, State
from ebbtide_graph.rows import (
    changed_values,
    labels,
    observation_row,
    passage_row,
    search_filters,
    shown_in_browser,
    times_apart,
    times_as_text,
    to_json,
    to_row,
)


async def commit(draft: Draft, fence: int | None = None) -> None:
    """`fence` is the number of the upkeep lease under which the draft was made, if any."""
    planned = [(f"commit/{name}", rows) for name, rows in _steps(draft).items()]
    steps = [(name, rows) for name, rows in planned + draft.final_steps if rows]
    if not steps and draft.policy == draft.base.policy:
        return
    async with draft.store.database.transaction() as transaction:
        limit = await _lock_namespace(transaction, draft, fence)
        async with _keeping_to(limit, transaction, draft):
            for name, rows in steps:
                await transaction.run(
                    name, namespace=draft.namespace, revision=draft.base.revision + 1, rows=rows
                )


@asynccontextmanager
async def _keeping_to(
    limit: SizeLimit, transaction: Transaction, draft: Draft
) -> AsyncIterator[None]:
    """Only a caller's new notes are refused, so a full namespace can be corrected and tended."""
    if not limit.max_size:
        yield
        return
    new = draft.new_observations.values()
    if any(rows for _, rows in draft.final_steps):
        # These may delete or reword observations, which the draft does not see.
        before = await measure(transaction, draft.memories)
        yield
        added = await measure(transaction, draft.memories) - before
    else:
        yield
        added = sum(size_of(each.text, each.metadata_json) for each in new)
    if draft.run_id is None and any(
        not (each.excerpt_of or draft.memories[each.memory_id].is_abstraction) for each in new
    ):
        limit.check(draft.namespace, added)
    if added:
        await transaction.run("admin/sizes/add", namespace=draft.namespace, added=added)


async def _lock_namespace(transaction: Transaction, draft: Draft, fence: int | None) -> SizeLimit:
    """Holds the lock until the transaction ends, and moves the revision."""
    [found] = await transaction.run(
        "commit/lock_namespace",
        namespace=draft.namespace,
        sequence=draft.sequence,
        policy_json=to_json(draft.policy),
        requested_at=None if draft.run_id else draft.now,
    )
    if fence is not None and found["fence"] != fence:
        raise LeaseLostError(f"Another worker has taken over the upkeep of {draft.namespace!r}.")
    if found["revision"] != draft.base.revision + 1:
        raise RevisionMovedError(f"Another writer changed {draft.namespace!r} first.")
    if found["closed"] != draft.closed:
        raise NamespaceClosedError(
            f"The namespace {draft.namespace!r} is still {found['closed']}. An erasure ends by "
            "itself; an import that was cut short must be run again, or the namespace erased."
        )
    return SizeLimit(size=found["size"], max_size=found["max_size"])


def _steps(draft: Draft) -> dict[str, list[Row]]:
    """The rows for each statement, in the order in which the statements must run."""
    created = [each for each in draft.memories.values() if each.id not in draft.stored]
    changed = [
        (before, after)
        for before in draft.stored.values()
        if (after := draft.memories[before.id]) is not before and after != before
    ]
    return {
        "create_memories": [
            times_apart(to_row(each) | shown_in_browser(each.text)) | {"labels": labels(each)}
            for each in created
        ],
        "drop_passages": [
            {"memory_id": memory_id, "fingerprint": fingerprint}
            for memory_id, fingerprint in draft.dropped_wordings
        ],
        "update_memories": [_update_row(before, after) for before, after in changed],
        "create_observations": [observation_row(each) for each in draft.new_observations.values()],
        "move_observations": [
            {"id": each.id, "memory_id": each.memory_id}
            for each in draft.moved_observations.values()
        ],
        "create_passages": [
            passage_row(each, draft.memories[each.memory_id]) for each in draft.new_passages
        ],
        **naming_steps(created, changed),
        "flag_stale_abstractions": _lost_sources(draft, changed),
        "drop_edges": [_edge_row(each) for each in draft.dropped_edges.values()],
        "put_edges": [_edge_row(each) for each in draft.put_edges.values()],
        "create_events": [
            times_as_text(to_row(each)) | {"name": each.action} for each in draft.events
        ],
        "rate_recalls": [to_row(each) for each in draft.rated_recalls],
        "create_receipts": [to_row(each) for each in draft.receipts.values()],
    }


def _update_row(before: Memory, after: Memory) -> Row:
    filters = search_filters(after)
    shown = {} if after.text == before.text else shown_in_browser(after.text)
    return {
        "id": after.id,
        **times_apart(changed_values(before, after) | shown),
        "old_labels": [] if before.state is after.state else [before.state.title()],
        "labels": labels(after),
        # Touching an indexed passage is the dearest part of a commit.
        "search_filters": None if filters == search_filters(before) else times_as_text(filters),
    }


def _lost_sources(draft: Draft, changed: list[tuple[Memory, Memory]]) -> list[Row]:
    """The memories for which no abstraction may go on speaking."""
    retired = {
        after.id
        for before, after in changed
        if after.state is State.RETIRED and before.state is not State.RETIRED
    }
    # Upkeep rebuilds an abstraction in the same draft as it takes a source away.
    detached = {
        edge.end
        for edge in draft.dropped_edges.values()
        if edge.type is EdgeType.ABSTRACTS and draft.run_id is None
    }
    return [{"id": each} for each in retired | detached]


def _edge_row(edge: Edge) -> Row:
    properties = times_as_text(to_row(edge))
    ends = {name: properties.pop(name) for name in ("type", "start", "end")}
    return ends | {"properties": properties}
