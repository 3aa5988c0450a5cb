"""Works out how a note stands to what is believed: by exact wording, by key, and by the judge."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ebbtide.beliefs.changes import Cause, is_safe_from_the_judge
from ebbtide.beliefs.rules.disputes import Hold
from ebbtide.core.context import Context
from ebbtide.core.notes import Arrival
from ebbtide.core.reading import statements
from ebbtide.ingest.neighbours import Neighbourhood
from ebbtide.ingest.restraint import restrained
from ebbtide.ingest.rivals import likely_rivals, weigh
from ebbtide.models.judge.verdicts import Look, Relation, Verdict
from ebbtide.reading.repeats import normalised
from ebbtide_graph.beliefs.chains import drafted_chain
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Kind, Memory, State


@dataclass(frozen=True, slots=True)
class Finding:
    memory_id: str
    verdict: Verdict
    cause: Cause
    hold: Hold | None = None

    @property
    def judged_confidence(self) -> float | None:
        return self.verdict.confidence if self.cause is Cause.JUDGE else None


@dataclass(slots=True)
class Findings:
    by_id: dict[str, Finding] = field(default_factory=dict)
    # The cosine of each belief that the search found. None if no search was needed.
    cosines: dict[str, float] | None = None
    pairs_judged: int = 0
    # The memories that the note stands beside, because it repeats one that a caller said does.
    excepted_ids: list[str] = field(default_factory=list)

    def add(self, memory_id: str, verdict: Verdict, cause: Cause) -> None:
        self.by_id[memory_id] = Finding(memory_id, verdict, cause)

    def of(self, relation: Relation) -> list[Finding]:
        """Surest first."""
        found = [each for each in self.by_id.values() if each.verdict.relation is relation]
        return sorted(found, key=lambda each: (each.cause is Cause.JUDGE, -each.verdict.confidence))


class Comparer:
    def __init__(self, context: Context) -> None:
        self._context = context

    async def relate(
        self, draft: Draft, arrival: Arrival, neighbourhood: Neighbourhood, number: int
    ) -> Findings:
        findings = _certain_findings(
            arrival, neighbourhood.twins(number), neighbourhood.key_holders(number)
        )
        repeats = [draft.memories[each.memory_id] for each in findings.of(Relation.SAME)]
        if not arrival.is_judged or any(each.held_at(arrival.at) for each in repeats):
            return findings

        nearby = await neighbourhood.nearby(number)
        findings.cosines = {each.id: each.cosine for each in sorted(nearby, key=lambda x: x.cosine)}
        unsettled = [
            each
            for each in nearby
            if each.id not in findings.by_id and each.id != arrival.note.supersedes
        ]
        chosen = await likely_rivals(
            self._context, arrival.statement, arrival.note.key, unsettled, Look.QUICK
        )
        await self._weigh(arrival, await draft.load(chosen), findings)
        if not arrival.note.key:
            await self._weigh_chain_neighbours(draft, arrival, findings)
        _limit_the_judge(draft, arrival, findings)
        await self._restrain(draft, arrival, findings)
        return findings

    async def _restrain(self, draft: Draft, arrival: Arrival, findings: Findings) -> None:
        for finding in [each for each in findings.by_id.values() if each.cause is Cause.JUDGE]:
            memory, note = draft.memories[finding.memory_id], arrival.statement
            ruling = await restrained(self._context, draft, memory, note, finding.verdict)
            findings.by_id[memory.id] = replace(finding, verdict=ruling.verdict, hold=ruling.hold)
            if ruling.is_excepted:
                findings.excepted_ids.append(memory.id)

    async def _weigh(
        self, arrival: Arrival, memories: Sequence[Memory], findings: Findings
    ) -> None:
        said, note = await statements(self._context.reader, memories), arrival.statement
        pairs = [
            (note, each) if memory.valid_from > arrival.at else (each, note)
            for memory, each in zip(memories, said, strict=True)
        ]
        verdicts = await weigh(self._context, pairs, Look.QUICK)
        findings.pairs_judged += len(pairs)
        for memory, verdict in zip(memories, verdicts, strict=True):
            findings.add(memory.id, verdict, Cause.JUDGE)

    async def _weigh_chain_neighbours(
        self, draft: Draft, arrival: Arrival, findings: Findings
    ) -> None:
        """Search finds any member of a late note's chain, but those at its time fix its place."""
        related = [
            each.memory_id
            for each in findings.by_id.values()
            if each.verdict.relation is not Relation.COMPATIBLE
        ]
        members = [draft.memories[each] for each in related]
        if not any(each.valid_from > arrival.at or each.valid_to for each in members):
            return
        chain = await drafted_chain(draft, related)
        remaining = [each for each in chain if not each.valid_to or each.valid_to > arrival.at]
        held = [each.id for each in remaining if each.valid_from <= arrival.at]
        following = [each.id for each in remaining if each.valid_from > arrival.at]
        linked = {
            end for each in chain if each.successor_id for end in (each.id, each.successor_id)
        }
        sure_findings = findings.of(Relation.SUPERSEDES) + findings.of(Relation.SAME)
        is_member = any(each.memory_id in linked for each in sure_findings)
        # A note that only may belong to the chain is weighed against its current belief too.
        beside = [*held[-2:], *following[:1], *([] if is_member else following[-1:])]
        memories = await draft.load(each for each in beside if each not in findings.by_id)
        await self._weigh(
            arrival,
            [each for each in memories if each.kind is Kind.JUDGED and each.ends_at > arrival.at],
            findings,
        )
        for finding in findings.of(Relation.DISPUTES):
            # The chain has already shown that its members hold one at a time.
            if is_member and finding.memory_id in linked and not finding.verdict.partial:
                sure = replace(finding.verdict, relation=Relation.SUPERSEDES)
                findings.add(finding.memory_id, sure, Cause.JUDGE)


def _certain_findings(
    arrival: Arrival, twins: Sequence[Memory], holders: Sequence[Memory]
) -> Findings:
    findings = Findings()
    note = arrival.note
    twin_ids = {each.id for each in twins}
    for holder in holders:
        is_same = holder.id in twin_ids or normalised(holder.text) == normalised(note.text)
        relation = Relation.SAME if is_same else Relation.SUPERSEDES
        findings.add(holder.id, Verdict(relation, 1.0), Cause.KEY)
    is_latest_value = all(each.last_observed_at <= arrival.at for each in holders)
    for twin in twins:
        can_take_key = twin.key is None and twin.state is not State.RETIRED and is_latest_value
        if not note.key or can_take_key:
            findings.add(twin.id, Verdict(Relation.SAME, 1.0), Cause.EXACT)
    findings.by_id.pop(note.supersedes or "", None)
    return findings


def _limit_the_judge(draft: Draft, arrival: Arrival, findings: Findings) -> None:
    """The judge never overrules what a caller said outright."""
    note = arrival.note
    findings.by_id.pop(note.supersedes or "", None)
    for finding in list(findings.by_id.values()):
        if finding.cause is not Cause.JUDGE:
            continue
        memory, verdict = draft.memories[finding.memory_id], finding.verdict
        older_is_safe = (
            note.pinned or note.key is not None
            if memory.valid_from > arrival.at
            else is_safe_from_the_judge(memory)
        )
        # Notes that arrive out of order come apart on the second look, which takes them in order.
        is_in_order = memory.last_observed_at <= arrival.at and memory.valid_to is None
        must_wait = older_is_safe or (verdict.partial and not is_in_order)
        if verdict.relation is Relation.SUPERSEDES and must_wait:
            findings.add(memory.id, replace(verdict, relation=Relation.DISPUTES), Cause.JUDGE)
        elif verdict.relation is Relation.SAME and note.key:
            # The value under a key is always the caller's own words.
            findings.add(memory.id, replace(verdict, relation=Relation.COMPATIBLE), Cause.JUDGE)
