"""Gives a note its place in belief time. Order is by when things were observed, not by arrival."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from ebbtide.beliefs import evidence
from ebbtide.beliefs.changes import Cause, kept_apart, open_dispute, pointers_from, retire
from ebbtide.beliefs.merging import release_repeat
from ebbtide.beliefs.replacing import replace_belief
from ebbtide.core.context import Context
from ebbtide.core.notes import Arrival, Outcome, Placement
from ebbtide.ingest.referrals import first_version
from ebbtide.ingest.relations import Finding, Findings
from ebbtide.models.judge.verdicts import Relation
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import EdgeType, Memory, Observation, State

REASONS = {
    Cause.KEY: "A later value was given for its key.",
    Cause.SUPERSEDES: "The caller named it as superseded.",
}


class Timeline:
    """Places one note."""

    def __init__(
        self, context: Context, draft: Draft, arrival: Arrival, findings: Findings
    ) -> None:
        self._draft = draft
        self._context = context
        # Not the judge's own version, so that each of these verdicts is due a second look.
        self._judge_version = f"{context.judge.version}-quick"
        self._arrival = arrival
        self._findings = findings
        self._retired: list[str] = []
        self._disputed: list[str] = []

    async def place(self) -> Placement:
        conflicts = self._findings.of(Relation.SUPERSEDES)
        repeats = self._findings.of(Relation.SAME)
        repeat = next(iter(self._held(repeats)), None)
        if repeat:
            observation = await self._merge(repeat)
            await self._retire_outdated(self._held(conflicts), repeat.memory_id)
        else:
            observation, repeat = await self._insert(repeats, conflicts)
        memory_id = observation.memory_id
        await self._retire_named(memory_id)
        if not repeat:
            self._open_disputes(memory_id)
            for excepted_id in self._findings.excepted_ids:
                self._draft.put_edge(kept_apart(self._draft, memory_id, excepted_id))
        if self._disputed or self._retired:
            memory = self._draft.memories[memory_id]
            self._draft.save(memory.with_marks(unswept=True, judge_version=""))
        return Placement(
            memory_id=memory_id,
            observation_id=observation.id,
            outcome=Outcome.MERGED if repeat else self._outcome_of_new(memory_id),
            retired_ids=tuple(self._retired),
            disputed_ids=tuple(self._disputed),
            novelty=self._novelty(repeat),
            pairs_judged=self._findings.pairs_judged,
        )

    async def _insert(
        self, repeats: list[Finding], conflicts: list[Finding]
    ) -> tuple[Observation, Finding | None]:
        """Begins a period, or begins the next one earlier if that says the same."""
        ending = self._held(conflicts)
        resumed = [await self._split(each) for each in ending if self._is_observed_later(each)]
        later = [
            each
            for each in [*repeats, *conflicts, *resumed]
            if each and self._start(each)[0] > self._arrival.at
        ]
        following = min(later, key=self._start, default=None)

        repeat = following if following in repeats else None
        if repeat:
            observation = await self._merge(repeat)
        else:
            observation = evidence.create(
                self._draft, self._arrival, first_version(self._context, self._arrival)
            )
            if following:
                ends_at, _ = self._start(following)
                await self._retire(observation.memory_id, following.memory_id, ends_at, following)
        for finding in ending:
            await self._retire(finding.memory_id, observation.memory_id, self._arrival.at, finding)
            self._retired.append(finding.memory_id)
        return observation, repeat

    async def _split(self, finding: Finding) -> Finding | None:
        """Gives what was observed after the note its own period. The first part keeps the id."""
        draft, memory_id = self._draft, finding.memory_id
        observations = await draft.observations(memory_id)
        after = [each for each in observations if each.observed_at > self._arrival.at]
        resumed: Memory | None
        if after:
            resumed = await evidence.detach(draft, self._context.embedder, memory_id, after)
        else:
            # What was observed later is a memory that it absorbed, unless that is gone.
            resumed = await release_repeat(draft, memory_id, self._arrival.at)
            draft.save(evidence.resting_on(draft.memories[memory_id], observations))
        if resumed is None:
            return None
        inherited = await pointers_from(draft, memory_id)
        inherited += await draft.edges([memory_id], EdgeType.CONTRADICTS, EdgeType.KEPT_APART)
        draft.record(
            "split",
            resumed,
            "A late note showed that the belief had been interrupted.",
            evidence_id=memory_id,
            add=[
                replace(edge, start=resumed.id)
                if edge.start == memory_id
                else replace(edge, end=resumed.id)
                for edge in inherited
            ],
        )
        return replace(finding, memory_id=resumed.id)

    async def _merge(self, repeat: Finding) -> Observation:
        draft, memory_id = self._draft, repeat.memory_id
        ended_at = draft.memories[memory_id].ends_at
        observation = await evidence.merge(
            draft, self._arrival, memory_id, repeat.judged_confidence
        )
        # If the repeat made it last longer, it still ends where the next belief begins.
        overlapped = [
            each
            for each in self._findings.of(Relation.SUPERSEDES) + self._findings.of(Relation.SAME)
            if ended_at <= self._start(each)[0] < draft.memories[memory_id].ends_at
        ]
        if following := min(overlapped, key=self._start, default=None):
            await self._retire(memory_id, following.memory_id, self._start(following)[0], following)
        return observation

    async def _retire_outdated(self, conflicts: list[Finding], memory_id: str) -> None:
        """A repeat is evidence against rivals that were believed beside it."""
        if not conflicts or self._draft.memories[memory_id].state is State.RETIRED:
            return
        exceptions = await self._draft.edges([memory_id], EdgeType.KEPT_APART)
        excepted = {edge.other_end(memory_id) for edge in exceptions}
        for finding in conflicts:
            is_excepted = finding.cause is Cause.JUDGE and finding.memory_id in excepted
            is_believed = self._draft.memories[finding.memory_id].state is not State.RETIRED
            if is_believed and not is_excepted and not self._is_observed_later(finding):
                await self._retire(finding.memory_id, memory_id, self._arrival.at, finding)
                self._retired.append(finding.memory_id)

    async def _retire_named(self, memory_id: str) -> None:
        if named_id := self._arrival.note.supersedes:
            await retire(
                self._draft,
                named_id,
                at=self._arrival.at,
                reason=REASONS[Cause.SUPERSEDES],
                cause=Cause.SUPERSEDES,
                successor_id=memory_id,
            )
            self._retired.append(named_id)

    async def _retire(self, old_id: str, new_id: str, at: datetime, finding: Finding) -> None:
        draft, cause, version = self._draft, finding.cause, self._judge_version
        if cause is Cause.JUDGE:
            await replace_belief(
                self._context, draft, old_id, new_id, finding.verdict, at=at, judge_version=version
            )
            draft.save(draft.memories[old_id].with_marks(judge_version=""))
        else:
            await retire(
                draft, old_id, at=at, reason=REASONS[cause], cause=cause, successor_id=new_id
            )

    def _open_disputes(self, memory_id: str) -> None:
        draft = self._draft
        for finding in self._findings.of(Relation.DISPUTES):
            sides = memory_id, finding.memory_id
            if all(draft.memories[each].state_at(draft.now) is not State.RETIRED for each in sides):
                older, newer = sides if self._is_observed_later(finding) else sides[::-1]
                open_dispute(
                    draft, older, newer, finding.verdict, self._judge_version, finding.hold
                )
                self._disputed.append(finding.memory_id)

    def _held(self, findings: Iterable[Finding]) -> list[Finding]:
        memories = self._draft.memories
        return [each for each in findings if memories[each.memory_id].held_at(self._arrival.at)]

    def _is_observed_later(self, finding: Finding) -> bool:
        return self._draft.memories[finding.memory_id].last_observed_at > self._arrival.at

    def _start(self, finding: Finding) -> tuple[datetime, int]:
        memory = self._draft.memories[finding.memory_id]
        return memory.valid_from, memory.opening_sequence

    def _outcome_of_new(self, memory_id: str) -> Outcome:
        if self._draft.memories[memory_id].state is State.RETIRED:
            return Outcome.BACKFILLED
        if self._retired:
            return Outcome.SUPERSEDED
        return Outcome.DISPUTED if self._disputed else Outcome.CREATED

    def _novelty(self, repeat: Finding | None) -> float | None:
        if repeat and repeat.cause is not Cause.JUDGE:
            return 0.0
        if self._findings.cosines is None:
            return None
        return 1 - min(1.0, max([0.0, *self._findings.cosines.values()]))
