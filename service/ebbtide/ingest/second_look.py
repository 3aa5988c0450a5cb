"""Judges each memory again in idle time, against more rivals and with the stronger model.

A memory is due after its write, and whenever the judge has changed. One from format 1 is cut into
claims here.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from ebbtide.beliefs.changes import pointers_from
from ebbtide.beliefs.evidence import with_reading
from ebbtide.core.context import Context
from ebbtide.core.job import Backlog, Job, Page
from ebbtide.core.reading import prepare, statements
from ebbtide.ingest.referrals import (
    Referrals,
    can_be_weighed,
    current_versions,
    look_version,
    unread_rivals,
)
from ebbtide.ingest.rivals import likely_rivals, weigh
from ebbtide.ingest.second_look_actions import Rulings, is_believed, rests_on_a_verdict
from ebbtide.models.judge.verdicts import Look, Relation, Verdict
from ebbtide.reading.repeats import speaker
from ebbtide_graph.draft import Draft
from ebbtide_graph.ingest import lookups
from ebbtide_graph.ingest.second_look import due_ids
from ebbtide_graph.records import EdgeType, Kind, Memory, Namespace, State

# Small, since each memory may cost the judge several pairs.
PAGE_SIZE = 8
MOST_COUNTED = 1000
# A repeat retires what it replaces before it is merged, and once merged it disputes nothing.
_ORDER = (Relation.SUPERSEDES, Relation.SAME, Relation.DISPUTES, Relation.COMPATIBLE)


class SecondLook:
    name = "second_look"

    async def backlog(self, context: Context, namespace: Namespace, now: datetime) -> Backlog:
        ids = await due_ids(context.store, namespace.name, current_versions(context), MOST_COUNTED)
        return Backlog(len(ids))

    async def run_page(self, context: Context, draft: Draft, cursor: object | None) -> Page:
        after = cursor if isinstance(cursor, Memory) else None
        ids = await due_ids(
            draft.store, draft.namespace, current_versions(context), PAGE_SIZE, after
        )
        page = await draft.load(ids)
        look = _Look(context, draft)
        for memory in page:
            await look.at(memory.id)
        return Page(
            examined=len(draft.memories),
            cursor=page[-1] if len(ids) == PAGE_SIZE else None,
            tally=+Counter({"memories judged again": len(page)}),
        )


SECOND_LOOK = Job(
    name="second_look",
    phases=(SecondLook(),),
    signal="second_look_due",
    purpose="judge new memories more closely, and again what an earlier judge decided",
    backlog_of="memories due a second look",
    base=8,
    longest_wait=timedelta(minutes=1),
    reads_per_item=20,
    stage=1,
)


class _Look:
    def __init__(self, context: Context, draft: Draft) -> None:
        self._context = context
        self._draft = draft
        self._version = context.judge.version
        self._rulings = Rulings(context, draft)
        self._referrals = Referrals(context, draft)

    async def at(self, memory_id: str) -> None:
        draft = self._draft
        memory = await self._with_its_speaker(draft.memories[memory_id])
        if not memory.reading:
            await self._referrals.drop(memory_id)
        if memory.marks.judge_version not in ("", self._version) or not memory.reading:
            # It was read by an earlier reader, or by none.
            [reading] = await self._context.reader.read([memory.judged_text])
            was_spoken = '"is_spoken"' in (memory.reading or "")
            memory = with_reading(memory, replace(reading, is_spoken=was_spoken))
        memory = draft.save(memory.with_marks(judge_version=look_version(self._context)))
        if memory.kind is not Kind.JUDGED:
            return
        # Someone undid a decision about these pairs, which no judge overrules.
        exceptions = await draft.edges([memory_id], EdgeType.KEPT_APART)
        kept_apart = {edge.other_end(memory_id) for edge in exceptions}
        if memory.state is State.RETIRED:
            await self._review_retirement(memory, kept_apart)
        elif is_believed(draft, memory_id):
            await self._weigh_rivals(memory, kept_apart)

    async def _with_its_speaker(self, memory: Memory) -> Memory:
        """In format 1, a first-person memory took the source of whoever repeated it last."""
        if memory.observation_count == 1 or speaker(memory.judged_text, "") is None:
            return memory
        observations = await self._draft.observations(memory.id)
        sources = (each.source for each in observations if each.text == memory.judged_text)
        return replace(memory, source=next(sources, memory.source))

    async def _review_retirement(self, memory: Memory, kept_apart: set[str]) -> None:
        for pointer in await pointers_from(self._draft, memory.id):
            [successor] = await self._draft.load([pointer.end])
            if (
                pointer.judge_version != self._version
                and successor.id not in kept_apart
                and rests_on_a_verdict(self._draft, pointer)
            ):
                [verdict] = await self._weigh([(memory, successor)])
                await self._rulings.on_retirement(pointer, verdict)

    async def _weigh_rivals(self, memory: Memory, kept_apart: set[str]) -> None:
        draft = self._draft
        disputes = await draft.edges([memory.id], EdgeType.CONTRADICTS)
        current = {e.other_end(memory.id) for e in disputes if e.judge_version == self._version}
        rivals = await draft.load(edge.other_end(memory.id) for edge in disputes)
        settled = kept_apart | current | {memory.id}
        if self._context.has_language_model:
            # These need no new ruling, but may be from before there was anyone to refer them to.
            await self._weigh(
                [sorted((x, memory), key=_recency) for x in rivals if x.id in current]
            )
        rivals += await self._referrals.answered_about(memory.id)
        if memory.state is not State.ARCHIVED:
            rivals += await self._likely_rivals(memory, settled)
        rivals = list({x.id: x for x in rivals if self._is_ready(x, memory, settled)}.values())
        pairs = [sorted((each, memory), key=_recency) for each in rivals]
        verdicts = await self._weigh(pairs)
        for (older, newer), verdict in sorted(
            zip(pairs, verdicts, strict=True),
            key=lambda each: (_ORDER.index(each[1].relation), -each[1].confidence),
        ):
            await self._rulings.on_pair(older.id, newer.id, verdict)

    async def _weigh(self, pairs: Sequence[Sequence[Memory]]) -> list[Verdict]:
        said = await statements(self._context.reader, [each for pair in pairs for each in pair])
        both = [*zip(said[::2], said[1::2], strict=True)]
        verdicts = await weigh(self._context, both, Look.SECOND)
        return [
            await self._referrals.final_word(*each)
            for each in zip(pairs, both, verdicts, strict=True)
        ]

    async def _likely_rivals(self, memory: Memory, settled: set[str]) -> list[Memory]:
        context, draft = self._context, self._draft
        [said] = await statements(context.reader, [memory])
        if not can_be_weighed(context, said.reading):
            return []
        [prepared] = await prepare(context, [said.reading])
        probe = lookups.Probe(
            number=0,
            at=draft.now,
            subject=memory.subject,
            text=memory.judged_text,
            vectors=prepared.search_vectors,
        )
        found = (await lookups.nearby(draft.store, draft.namespace, [probe]))[0]
        ready = {
            each.id
            for each in await draft.load(each.id for each in found)
            if self._is_ready(each, memory, settled)
        }
        found = [each for each in found if each.id in ready]
        chosen = await unread_rivals(context, said, memory.key, found)
        if said.reading.facts:
            chosen += await likely_rivals(context, said, memory.key, found, Look.SECOND)
        [own, *others] = await draft.views([memory.id, *chosen])
        # The sources of one abstraction were found to say the same.
        return [
            each.memory
            for each in others
            if each.memory.state is not State.ARCHIVED
            and (each.abstraction_id is None or each.abstraction_id != own.abstraction_id)
        ]

    def _is_ready(self, rival: Memory, memory: Memory, settled: set[str]) -> bool:
        """A later note that is due meets this one in its own turn, so chains form in order."""
        is_due = rival.marks.judge_version not in current_versions(self._context)
        has_a_turn = is_due and rival.kind is not Kind.PIECE and _recency(rival) > _recency(memory)
        return rival.id not in settled and not has_a_turn and is_believed(self._draft, rival.id)


def _recency(memory: Memory) -> tuple[datetime, int]:
    return memory.last_observed_at, memory.sequence
