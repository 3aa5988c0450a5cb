"""The reads and writes that export and import need beyond a draft's."""

from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass
from itertools import islice

from ebbtide_graph.admin.holding import holding
from ebbtide_graph.database import Database, Row
from ebbtide_graph.draft import Draft
from ebbtide_graph.errors import NamespaceClosedError
from ebbtide_graph.records import Policy, Receipt
from ebbtide_graph.rows import from_json, from_row, to_json, to_row
from ebbtide_graph.upkeep.runs import Run, run_row

PAGE = 5000
IMPORTING = "importing"


@dataclass(frozen=True, slots=True, kw_only=True)
class NamespaceState:
    """What moves with a namespace. Its revision and lease belong to the store that it is in."""

    sequence: int
    policy: Policy


@dataclass(frozen=True, slots=True, kw_only=True)
class RunState:
    number: int
    run: Run

    @property
    def id(self) -> str:
        return self.run.id


@dataclass(frozen=True, slots=True, kw_only=True)
class Stamp:
    id: str
    # That of the last commit to touch the memory, its observations, events or outgoing edges.
    revision: int
    # Roughly how many records come with it.
    size: int


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportMark:
    """Which file a namespace was filled from."""

    digest: str
    new_ids: bool
    is_finished: bool = False


def namespace_state(properties: Row) -> NamespaceState:
    return NamespaceState(
        sequence=properties.get("sequence", 0),
        policy=from_json(Policy, properties.get("policy_json", "{}")),
    )


async def stamps(database: Database, namespace: str) -> list[Stamp]:
    """In order of arrival."""
    rows = await database.read("admin/transfer/memory_revisions", namespace=namespace)
    return [Stamp(**row) for row in rows]


async def runs(database: Database, namespace: str) -> list[RunState]:
    return [
        RunState(number=row["number"], run=from_json(Run, row["record_json"]))
        for row in await database.read("admin/transfer/runs", namespace=namespace)
    ]


async def receipts(database: Database, namespace: str, revision: int) -> AsyncIterator[Receipt]:
    """Those that were committed up to a revision."""
    after = ""
    while rows := await database.read(
        "admin/transfer/receipts", namespace=namespace, revision=revision, after=after, limit=PAGE
    ):
        for row in rows:
            yield from_row(Receipt, row["receipt"])
        after = rows[-1]["receipt"]["request_id"]


async def owners(database: Database, ids: Collection[str]) -> set[str]:
    """The namespaces that use any of these ids."""
    found = set()
    remaining = iter(ids)
    while page := list(islice(remaining, PAGE)):
        found |= {
            row["namespace"] for row in await database.read("admin/transfer/owners", ids=page)
        }
    return found


async def held_ids(database: Database, namespace: str) -> set[str]:
    return {each.id for each in await stamps(database, namespace)}


async def import_mark(database: Database, namespace: str) -> ImportMark | None:
    async with holding(database, namespace) as held:
        stored = held.properties.get("import_json")
    return from_json(ImportMark, stored) if stored else None


def begin_import(draft: Draft, mark: ImportMark) -> None:
    _set(draft, closed=IMPORTING, import_json=to_json(mark))


async def continue_import(draft: Draft, mark: ImportMark) -> None:
    """Lets the draft past the closure. Its revision check keeps this answer true."""
    if await import_mark(draft.store.database, draft.namespace) != mark:
        raise NamespaceClosedError(
            f"Another call has finished or erased the import into {draft.namespace!r}."
        )
    draft.closed = IMPORTING


def finish_import(draft: Draft, mark: ImportMark) -> None:
    finished = ImportMark(digest=mark.digest, new_ids=mark.new_ids, is_finished=True)
    _set(draft, closed=None, import_json=to_json(finished))


def put_runs(draft: Draft, states: Sequence[RunState]) -> None:
    rows = [run_row(each.run) | {"number": each.number} for each in states]
    draft.finally_run("admin/transfer/put_runs", rows)


def put_receipts(draft: Draft, stored: Sequence[Receipt]) -> None:
    draft.finally_run("admin/transfer/put_receipts", [to_row(each) for each in stored])


def _set(draft: Draft, **properties: object) -> None:
    draft.finally_run("admin/transfer/set_namespace", [properties])
