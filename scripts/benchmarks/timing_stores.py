"""Fills the stores that recall is timed on, with drafts of its own instead of through the service.

The models read the small store's turns once. The large store adds notes spliced from those.
"""

import asyncio
import hashlib
import pickle
import shutil
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from ebbtide.api.connecting import connect
from ebbtide.api.startup import open_context
from ebbtide.beliefs import evidence
from ebbtide.core.context import Context, wall_clock
from ebbtide.core.notes import Arrival, Note, Wording, embed_wordings
from ebbtide.ingest.referrals import look_version
from ebbtide.ingest.remember import THREAD_STRENGTH
from ebbtide.reading.claims import Reading
from ebbtide.reading.repeats import fingerprint
from ebbtide.retention.rules.associations import association
from ebbtide.settings import Neo4jSettings, Settings
from ebbtide_graph import migrations
from ebbtide_graph.admin.checks import find_violations
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Association

from .peers.measure import Plan
from .recall_data import Turn, chatter

STORE = "timing"
TENANTS = [f"tenant-{number}" for number in range(1, 1000)]
NOTES_A_TENANT = 10
NOTES_A_DRAFT = 500
READ_TOGETHER = 2500
# In characters. A longer note would need a second passage.
LONGEST_SPLICE = 500


@dataclass(frozen=True)
class ReadTurn:
    turn: Turn
    reading: Reading
    wording: Wording


def prepared(plan: Plan, size: int) -> Path:
    """The home of a store of that size. Filling it goes on where it was stopped."""
    home = plan.work / f"ebbtide-{size}"
    stamp, done, wanted = home / "stamp", home / "done", f"{plan.stored} {_layout()}"
    if not stamp.exists() or stamp.read_text() != wanted:
        shutil.rmtree(home, ignore_errors=True)
        if size > plan.stored:
            shutil.copytree(
                prepared(plan, plan.stored), home, ignore=shutil.ignore_patterns("done", "stamp")
            )
        home.mkdir(exist_ok=True)
        stamp.write_text(wanted)
    if not done.exists():
        asyncio.run(_fill(plan, home, size))
        done.touch()
    return home


async def add_tenants(plan: Plan, home: Path) -> None:
    async with _opened(home) as context:
        read = await _read(context, plan)
        for number, tenant in enumerate(TENANTS):
            if not (await context.store.namespace(tenant)).sequence:
                notes = read[number :: len(TENANTS)][:NOTES_A_TENANT]
                await context.editor.edit(tenant, partial(_write, context, notes))


@asynccontextmanager
async def _opened(home: Path) -> AsyncIterator[Context]:
    async with AsyncExitStack() as resources:
        settings = Settings(home=home, neo4j=Neo4jSettings(uri=None))
        yield await open_context(settings, wall_clock, connect(settings, resources), resources)


def _layout() -> str:
    """Changes with the graph's indexes and format, which a filled store would not follow."""
    files = sorted(Path(migrations.__file__).parent.rglob("*"))
    sources = (each.read_bytes() for each in files if each.suffix in (".py", ".cypher"))
    return hashlib.sha256(b"".join(sources)).hexdigest()


async def _fill(plan: Plan, home: Path, size: int) -> None:
    began = time.perf_counter()

    def tell(progress: str) -> None:
        print(f"{home.name}, {time.perf_counter() - began:.0f} s: {progress}", flush=True)

    async with _opened(home) as context:
        read = await _read(context, plan)
        tell(f"{len(read):,} turns are read")
        # Each note takes one sequence number.
        held = (await context.store.namespace(STORE)).sequence
        missing = islice(_notes(read), held, size)
        while notes := list(islice(missing, NOTES_A_DRAFT)):
            await context.editor.edit(STORE, partial(_write, context, notes))
            held += len(notes)
            if held % (10 * NOTES_A_DRAFT) == 0:
                tell(f"{held:,} notes are written")
        if violations := await find_violations(context.store.database, None):
            raise RuntimeError(f"{home} breaks the graph's invariants: {violations}")
        tell("the store passes its check")


async def _read(context: Context, plan: Plan) -> list[ReadTurn]:
    """The models' outputs are kept as plain values, so that they outlive changes to the code."""
    folder, turns, read = plan.work / "model-outputs", chatter(plan.data, plan.stored), []
    folder.mkdir(exist_ok=True)
    for start in range(0, len(turns), READ_TOGETHER):
        part = turns[start : start + READ_TOGETHER]
        texts = [each.text for each in part]
        file = folder / hashlib.sha256(repr(texts).encode()).hexdigest()[:16]
        if not file.exists():
            readings, wordings = await asyncio.gather(
                context.reader.read(texts), embed_wordings(context.embedder, texts)
            )
            outputs = [
                (x.stored, wordings[x.text].windows, wordings[x.text].vectors) for x in readings
            ]
            file.with_suffix(".new").write_bytes(pickle.dumps(outputs))
            file.with_suffix(".new").rename(file)
        for turn, (stored, *wording) in zip(part, pickle.loads(file.read_bytes()), strict=True):
            read.append(ReadTurn(turn, Reading.from_stored(turn.text, stored), Wording(*wording)))
    return read


def _notes(read: Sequence[ReadTurn]) -> Iterator[ReadTurn]:
    """The turns, then each spliced with the next, then each with the one after that, and so on."""
    yield from read
    seen = {each.turn.text for each in read}
    for distance in range(1, len(read)):
        for first, second in zip(read, read[distance:], strict=False):
            note = _spliced(first, second, distance)
            if len(note.turn.text) <= LONGEST_SPLICE and note.turn.text not in seen:
                seen.add(note.turn.text)
                yield note


def _spliced(first: ReadTurn, second: ReadTurn, distance: int) -> ReadTurn:
    """The first half of one's claims and the last of the other's, with a vector between theirs."""
    head, tail = first.reading, second.reading
    reading = Reading.joined(
        [
            head.part(0, head.claims[max(0, len(head.claims) // 2 - 1)].end),
            tail.part(tail.claims[len(tail.claims) // 2].start, len(tail.text)),
        ]
    )
    vector = first.wording.vectors[0] + second.wording.vectors[-1]
    turn = Turn(
        reading.text, f"{first.turn.thread}+{distance}", first.turn.at - timedelta(days=distance)
    )
    return ReadTurn(turn, reading, Wording([reading.text], [vector / np.linalg.norm(vector)]))


async def _write(context: Context, notes: Iterable[ReadTurn], draft: Draft) -> None:
    """As `judge=False` does, but with nothing left for upkeep, so that every note stays active."""
    previous: dict[str, str] = {}
    for each in notes:
        text, thread = each.turn.text, each.turn.thread
        arrival = Arrival(
            note=Note(text=text, thread=thread, judge=False),
            reading=each.reading,
            wording=each.wording,
            search_vectors=(),
            fingerprint=fingerprint(draft.namespace, "", text, ""),
            at=each.turn.at,
        )
        new_id = evidence.create(draft, arrival, look_version(context)).memory_id
        draft.memories[new_id] = draft.memories[new_id].with_marks(provisional=False, due_at=None)
        if thread in previous:
            ends = previous[thread], new_id
            draft.put_edge(
                association(*ends, Association.THREAD, THREAD_STRENGTH, draft.now, draft.policy)
            )
        previous[thread] = new_id
