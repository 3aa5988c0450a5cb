"""Acts on the verdicts of a second look: retires, merges, disputes, drops or brings back."""

from dataclasses import replace

from ebbtide.beliefs.changes import Cause, is_safe_from_the_judge, kept_apart, open_dispute
from ebbtide.beliefs.merging import absorb, can_absorb
from ebbtide.beliefs.replacing import keep_what_was_lost, replace_belief, withdraw_the_rest
from ebbtide.beliefs.rules.disputes import FOR_A_CALLER, Hold, can_be_settled
from ebbtide.beliefs.rules.transitions import Move, moved
from ebbtide.core.context import Context
from ebbtide.core.reading import statements
from ebbtide.ingest.restraint import Ruling, held, restrained
from ebbtide.models.judge.verdicts import Relation, Verdict
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Edge, EdgeType, Memory, State


def is_believed(draft: Draft, memory_id: str) -> bool:
    return draft.memories[memory_id].state_at(draft.now) is not State.RETIRED


def rests_on_a_verdict(draft: Draft, pointer: Edge) -> bool:
    """Whether the judge alone keeps a memory retired, outright or through a dispute."""
    memory, successor = draft.memories[pointer.start], draft.memories[pointer.end]
    has_expired = memory.expires_at is not None and memory.expires_at <= draft.now
    # Such a pointer bridges the erased belief that the verdict was about.
    is_bridge = pointer.at < successor.valid_from
    if has_expired or is_bridge or memory.key or pointer.confirmed:
        return False
    if pointer.kind == Cause.CASCADE:
        # The cascade is certain only when it mends a chain.
        is_callers = memory.contradiction >= draft.policy.retire_contradiction
        return pointer.confidence != 1 and not is_callers
    return pointer.kind in (Cause.JUDGE, Cause.REPEAT)


class Rulings:
    def __init__(self, context: Context, draft: Draft) -> None:
        self._context = context
        self._draft = draft
        self._version = context.judge.version

    async def on_pair(self, older_id: str, newer_id: str, verdict: Verdict) -> None:
        draft = self._draft
        if not (is_believed(draft, older_id) and is_believed(draft, newer_id)):
            return
        older, newer = draft.memories[older_id], draft.memories[newer_id]
        edges = await draft.edges([older_id], EdgeType.CONTRADICTS)
        dispute = next((each for each in edges if each.other_end(older_id) == newer_id), None)
        ruling = await self._restrained(older, newer, verdict, dispute)
        verdict = ruling.verdict
        if ruling.is_excepted:
            draft.put_edge(kept_apart(draft, older_id, newer_id))
        is_conflict = verdict.relation in (Relation.SUPERSEDES, Relation.DISPUTES)
        first, repeat = sorted((older, newer), key=lambda each: (each.valid_from, each.sequence))
        if verdict.relation is Relation.SUPERSEDES and _is_clear_cut(older, newer):
            await self._retire(older, newer, verdict)
        elif verdict.relation is Relation.SAME and await can_absorb(draft, first, repeat):
            await absorb(draft, first, repeat, verdict, self._version)
        elif dispute and is_conflict:
            self._uphold(dispute, verdict, ruling.hold)
        elif dispute:
            self._drop(dispute, verdict)
        elif is_conflict and not older.marks.spared:
            open_dispute(draft, older_id, newer_id, verdict, self._version, ruling.hold)
        if dispute:
            # The cascade gives back whatever the dispute had cost either side.
            for memory_id in (older_id, newer_id):
                draft.save(draft.memories[memory_id].with_marks(due_at=draft.now))

    async def on_retirement(self, pointer: Edge, verdict: Verdict) -> None:
        draft = self._draft
        if _bears_out(pointer, verdict):
            draft.put_edge(replace(pointer, judge_version=self._version))
            await keep_what_was_lost(self._context, draft, pointer, verdict)
            return
        back = moved(draft.memories[pointer.start], Move.RESTORE)
        draft.record(
            "revive",
            # It is due again, since it has not met what was written while it was retired.
            back.with_marks(provisional=True, due_at=draft.now, judge_version=""),
            verdict.credited(
                "On a second look, the note for which it was retired does not take its place."
            ),
            evidence_id=pointer.end,
            confidence=verdict.confidence,
            remove=[pointer],
        )
        await withdraw_the_rest(draft, back)

    async def _restrained(
        self, older: Memory, newer: Memory, verdict: Verdict, dispute: Edge | None
    ) -> Ruling:
        """Either side may be a memory that a caller has ruled on."""
        context, draft = self._context, self._draft
        is_sure = verdict.relation is Relation.SUPERSEDES
        if is_sure and dispute and dispute.held_back in FOR_A_CALLER:
            return held(verdict, Hold(dispute.held_back))
        earlier, later = await statements(context.reader, [older, newer])
        ruling = await restrained(context, draft, older, later, verdict)
        if ruling.verdict != verdict:
            return ruling
        return await restrained(context, draft, newer, earlier, verdict)

    async def _retire(self, older: Memory, newer: Memory, verdict: Verdict) -> None:
        await replace_belief(
            self._context,
            self._draft,
            older.id,
            newer.id,
            verdict,
            at=newer.valid_from,
            judge_version=self._version,
        )
        self._draft.save(self._draft.memories[newer.id].with_marks(judge_version=""))

    def _uphold(self, dispute: Edge, verdict: Verdict, hold: Hold | None) -> None:
        older, newer = self._draft.memories[dispute.start], self._draft.memories[dispute.end]
        upheld = replace(
            dispute,
            confidence=verdict.confidence,
            partial=verdict.partial or older.last_observed_at > newer.valid_from,
            held_back=hold.value if hold else dispute.held_back,
            # In format 1, a mere repeat counted as backing.
            backing=dispute.backing if dispute.judge_version else 0,
            judge_version=self._version,
        )
        self._draft.record(
            "uphold",
            older,
            verdict.credited(
                "On a second look, the note that disputes it may still conflict with it."
            ),
            evidence_id=newer.id,
            confidence=verdict.confidence,
            add=[upheld],
            remove=[dispute],
        )

    def _drop(self, dispute: Edge, verdict: Verdict) -> None:
        self._draft.record(
            "reconcile",
            self._draft.memories[dispute.start],
            verdict.credited(
                "On a second look, it and the note that disputed it can both be true."
            ),
            evidence_id=dispute.end,
            confidence=verdict.confidence,
            remove=[dispute],
        )


def _is_clear_cut(older: Memory, newer: Memory) -> bool:
    """Periods that were observed in turns did not replace each other."""
    is_vouched_for = older.marks.spared or is_safe_from_the_judge(older)
    return older.last_observed_at <= newer.valid_from and not is_vouched_for


def _bears_out(pointer: Edge, verdict: Verdict) -> bool:
    if pointer.kind == Cause.REPEAT or verdict.relation is Relation.SAME:
        return verdict.relation is Relation.SAME
    # The cascade settled a dispute that feedback had backed, so the judge need not be sure.
    is_doubted = verdict.relation is Relation.DISPUTES and pointer.kind == Cause.CASCADE
    return verdict.relation is Relation.SUPERSEDES or (
        is_doubted and can_be_settled(verdict.confidence, verdict.partial)
    )
