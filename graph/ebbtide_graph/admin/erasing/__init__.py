"""Finds and deletes what an erasure reaches."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from ebbtide_graph.admin.holding import holding
from ebbtide_graph.database import Database, Row
from ebbtide_graph.draft import Draft
from ebbtide_graph.recall.keywords import MOST_TERMS, lucene_query
from ebbtide_graph.records import Condition, Event, Observation, new_id
from ebbtide_graph.rows import from_json, from_row, observation_row, to_json, to_row
from ebbtide_graph.words import terms

MEMORIES_PER_PAGE = 250
# How many passages are tried for one word before it counts as held by none.
SEARCH_DEPTH = 1000


@dataclass(frozen=True, slots=True, kw_only=True)
class Selector:
    subject: str | None
    conditions: tuple[Condition, ...]
    # The namespace's sequence when the erasure was asked for. Later notes are not meant.
    up_to: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Erasure:
    """An erasure that has been promised. It is stored until it is done, so that it can resume."""

    id: str
    namespace: str
    # None means the whole namespace.
    selector: Selector | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Match:
    memory_id: str
    sequence: int
    observation_ids: frozenset[str]
    # They are all that the memory has.
    is_whole: bool


async def begin_erasure(database: Database, namespace: str, selector: Selector) -> Erasure:
    erasure = Erasure(id=new_id("era"), namespace=namespace, selector=selector)
    row = {"id": erasure.id, "namespace": namespace, "selector_json": to_json(selector)}
    await database.write("admin/erasing/begin", erasure=row)
    return erasure


async def end_erasure(database: Database, erasure: Erasure, whole_subject: str | None) -> None:
    await database.write(
        "admin/erasing/end", id=erasure.id, namespace=erasure.namespace, subject=whole_subject
    )


async def pending_erasures(database: Database) -> list[Erasure]:
    stored = [row["erasure"] for row in await database.read("admin/erasing/pending")]
    return [
        Erasure(id=each["id"], namespace=each["namespace"], selector=_selector(each))
        for each in stored
    ]


async def close_namespace(database: Database, namespace: str) -> None:
    await database.write("admin/erasing/close_namespace", namespace=namespace, id=new_id("era"))


async def empty_a_page(database: Database, namespace: str) -> bool:
    """Whether there is more to do. The last page opens the namespace again."""
    async with holding(database, namespace) as held:
        # Another replica may have finished, and what is there now was written since.
        if held.properties.get("closed") != "erasing":
            return False
        [row] = await held.transaction.run(
            "admin/erasing/page_of_namespace", namespace=namespace, limit=MEMORIES_PER_PAGE
        )
        if not row["deleted"]:
            await held.transaction.run("admin/erasing/reopen_namespace", namespace=namespace)
        return bool(row["deleted"])


async def page_of_matches(
    database: Database, namespace: str, selector: Selector, after: int
) -> list[Match]:
    rows = await database.read(
        "admin/erasing/select",
        namespace=namespace,
        subject=selector.subject,
        conditions=[to_row(each) for each in selector.conditions],
        up_to=selector.up_to,
        after=after,
        limit=MEMORIES_PER_PAGE,
    )
    return [from_row(Match, row) for row in rows]


async def events_about(draft: Draft, memory_ids: Collection[str]) -> list[Event]:
    rows = await _read(draft, "events_about", ids=list(memory_ids))
    return [from_row(Event, row["event"]) for row in rows]


async def words_still_held(
    draft: Draft, words: Collection[str], leaving: Iterable[Observation]
) -> set[str]:
    """Those of `words` that the namespace's notes hold even without the wordings that leave."""
    if not words:
        return set()
    rows = await _read(
        draft,
        "words_held",
        words=[
            {
                "text": each,
                "query": lucene_query(dict.fromkeys(terms(each)[:MOST_TERMS], 1), draft.namespace),
            }
            for each in words
        ],
        leaving=list({each.memory_id + each.fingerprint for each in leaving}),
        depth=SEARCH_DEPTH,
    )
    return {row["word"] for row in rows}


def delete(
    draft: Draft,
    *,
    memory_ids: Iterable[str],
    observation_ids: Iterable[str],
    recall_ids: Iterable[str],
    rewritten_events: Iterable[Event],
) -> None:
    """A memory takes its observations, passages, events and edges with it."""
    memories = [{"id": each} for each in memory_ids]
    draft.finally_run("commit/drop_names", memories)
    draft.finally_run("admin/erasing/rewrite_events", [to_row(each) for each in rewritten_events])
    draft.finally_run("admin/erasing/delete_recalls", [{"id": each} for each in recall_ids])
    draft.finally_run(
        "admin/erasing/delete_observations", [{"id": each} for each in observation_ids]
    )
    draft.finally_run("admin/erasing/delete_memories", memories)


def rewrite_observations(draft: Draft, observations: Iterable[Observation]) -> None:
    draft.finally_run("admin/erasing/rewrite_observations", [*map(observation_row, observations)])


async def _read(draft: Draft, name: str, **parameters: object) -> list[Row]:
    return await draft.store.database.read(
        f"admin/erasing/{name}", namespace=draft.namespace, **parameters
    )


def _selector(stored: Row) -> Selector | None:
    if "selector_json" not in stored:
        return None
    selector = from_json(Selector, stored["selector_json"])
    return replace(selector, conditions=tuple(map(_with_times, selector.conditions)))


def _with_times(condition: Condition) -> Condition:
    """JSON has turned the operands of a condition on time into text."""
    if condition.field != "observed_at":
        return condition

    def time(text: object) -> datetime:
        return datetime.fromisoformat(str(text)).astimezone(UTC)

    value = condition.value
    return replace(condition, value=[*map(time, value)] if isinstance(value, list) else time(value))
