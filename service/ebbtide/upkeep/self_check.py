"""Replays real questions before and after a run, to see whether recall got worse."""

from dataclasses import dataclass

from ebbtide.core.context import Context
from ebbtide.recall.answering import recall
from ebbtide.recall.question import Question
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import State
from ebbtide_graph.upkeep import measurements
from ebbtide_graph.upkeep.measurements import RecallProbe

IMPORTANT = 0.7
POOL = 200
# Probes for memories that the run touches, and for others that it may only crowd out.
MOST_AIMED = 12
MOST_GENERAL = 2
DEPTH = 5
# An answer that slips this little is not lost: ranks this close swap all the time.
SLACK = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Replay:
    probes: int
    passed_before: int
    passed_after: int
    lost_ids: set[str]

    @property
    def got_worse(self) -> bool:
        return self.passed_after < self.passed_before


class SelfCheck:
    """It costs nothing until a page changes what recall can find."""

    def __init__(self, context: Context, namespace: str) -> None:
        self._context = context
        self._namespace = namespace
        self._pool: list[RecallProbe] | None = None
        self._ranks_before: dict[RecallProbe, int | None] = {}
        self._first_sequence = 0
        self.examined = 0

    async def before_commit(self, draft: Draft) -> None:
        touched = {
            before.id
            for before in draft.stored.values()
            if draft.memories[before.id].state not in (before.state, State.ACTIVE)
        }
        if not touched:
            return
        wanted: list[RecallProbe] = []
        if self._pool is None:
            database = self._context.store.database
            self._pool = await measurements.probes(database, self._namespace, IMPORTANT, POOL)
            self._first_sequence = draft.base.sequence
            # The revision picks other ones for each run.
            start = draft.base.revision % max(1, len(self._pool))
            wanted = (self._pool[start:] + self._pool[:start])[:MOST_GENERAL]
        aimed = {each.memory_id: each for each in self._pool[::-1] if each.memory_id in touched}
        # What leaves recall altogether is at the most risk.
        wanted += sorted(
            aimed.values(),
            key=lambda each: draft.memories[each.memory_id].state is State.COMPRESSED,
        )
        for probe in wanted:
            if probe not in self._ranks_before and len(self._ranks_before) < (
                MOST_AIMED + MOST_GENERAL
            ):
                self._ranks_before[probe] = await self._rank(probe)

    async def replay(self) -> Replay:
        ids = (each.memory_id for each in self._ranks_before)
        views = await self._context.store.views(self._namespace, ids)
        now = self._context.clock()
        before, after = set(), set()
        # A belief that has ended, or that a caller let go of meanwhile, is no longer the answer.
        probes = [
            each
            for each in self._ranks_before
            if (view := views.get(each.memory_id))
            and view.memory.state_at(now) is not State.RETIRED
            and not view.memory.feedback.forgotten
            and view.memory.feedback.trust >= 0.5
        ]
        for probe in probes:
            earlier = self._ranks_before[probe]
            if earlier is not None and earlier < DEPTH:
                before.add(probe)
            later = await self._rank(probe)
            if later is not None and (probe in before or later < DEPTH):
                after.add(probe)
        return Replay(
            probes=len(probes),
            passed_before=len(before),
            passed_after=len(after),
            lost_ids={each.memory_id for each in before - after},
        )

    async def _rank(self, probe: RecallProbe) -> int | None:
        """Where the probe's memory stands, or an abstraction that stands for it."""
        question = Question(
            namespace=self._namespace, query=probe.query, subject=probe.subject, limit=DEPTH + SLACK
        )
        hits = await recall(self._context, question)
        self.examined += len(hits)
        answers = {probe.memory_id}
        if all(each.view.memory.id != probe.memory_id for each in hits):
            answers = await self._with_abstractions_above(probe.memory_id)
        for rank, hit in enumerate(hits):
            if hit.view.memory.id in answers:
                return rank
        has_newcomers = any(
            each.view.memory.sequence > self._first_sequence and not each.view.memory.is_abstraction
            for each in hits
        )
        if has_newcomers and await self._is_in_recall(probe.memory_id):
            # Notes written during the run pushed it down, which is not the run's doing.
            return self._ranks_before.get(probe)
        return None

    async def _with_abstractions_above(self, memory_id: str) -> set[str]:
        found = {memory_id}
        while views := await self._context.store.views(self._namespace, [memory_id]):
            view = views[memory_id]
            if view.memory.state is not State.COMPRESSED or view.abstraction_id is None:
                break
            memory_id = view.abstraction_id
            found.add(memory_id)
        return found

    async def _is_in_recall(self, memory_id: str) -> bool:
        views = await self._context.store.views(self._namespace, [memory_id])
        return any(each.memory.state in (State.ACTIVE, State.COMPRESSED) for each in views.values())
