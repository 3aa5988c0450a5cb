"""The retention cascade: retires, archives, suppresses or compresses, and says when it will."""

from collections import Counter
from dataclasses import replace
from datetime import datetime

from ebbtide.abstraction.by_template import fold_by_template
from ebbtide.abstraction.editing import Abstractor, dissolve, unscheduled
from ebbtide.beliefs.changes import Cause, is_safe_from_the_judge, retire
from ebbtide.beliefs.rules import disputes
from ebbtide.beliefs.rules.transitions import HIDDEN_BY_DISUSE, Move, moved
from ebbtide.core.context import Context
from ebbtide.core.job import UNHURRIED, Job
from ebbtide.core.paging import MemoryPhase
from ebbtide.reading.details import details_agree
from ebbtide.retention.rules import reconsolidation, scoring
from ebbtide.retention.rules.scoring import HIDING, Action, Fate
from ebbtide_graph.abstraction import families
from ebbtide_graph.abstraction.dreaming import DreamReader
from ebbtide_graph.backlogs import Backlogs, Due
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Edge, EdgeType, Memory, Policy, State
from ebbtide_graph.retention import waiting

# A memory this distrusted may make way for a better trusted one that is this close to it.
DISTRUSTED = 0.25
STAND_IN_COSINE = 0.75
STAND_INS_TRIED = 5


class Cascade(MemoryPhase):
    name = "cascade"

    async def select(self, backlogs: Backlogs, policy: Policy, now: datetime) -> Due:
        return await waiting.for_cascade(backlogs, now, scoring.stamp(policy))

    async def handle(self, context: Context, draft: Draft, page: list[Memory]) -> Counter[str]:
        await draft.edges((each.id for each in page), EdgeType.CONTRADICTS)
        faded = [each.id for each in page if await _settle(draft, each.id) is Action.COMPRESS]
        # A provisional memory is the next dream's to fold, along with the rest of its like.
        established = [each for each in await draft.load(faded) if not each.marks.provisional]
        abstractor = Abstractor(context, draft)
        await fold_by_template(draft, abstractor, established)
        await abstractor.finish()
        return Counter()


CASCADE = Job(
    name="cascade",
    phases=(Cascade(),),
    signal="retention_due",
    purpose="date, hide or retire the memories that have earned it",
    backlog_of="memories whose retention is due a look",
    base=50,
    fraction=0.1,
    idle_wait=UNHURRIED,
    stage=3,
)


async def _settle(draft: Draft, memory_id: str) -> Action | None:
    memory = draft.memories[memory_id]
    if memory.state is not State.RETIRED and memory.state_at(draft.now) is State.RETIRED:
        await retire(draft, memory_id, at=memory.ends_at, reason="It expired.", cause=Cause.CASCADE)
    if draft.memories[memory_id].state is State.RETIRED:
        draft.save(unscheduled(draft.memories[memory_id]))
        return None

    dispute = await _dispute_against(draft, memory)
    contradiction = max(memory.contradiction, disputes.weight(dispute) if dispute else 0.0)
    is_answered_for = dispute is not None or await _has_stand_in(draft, memory)
    fate = scoring.fate(
        memory, contradiction, draft.policy, draft.now, is_answered_for=is_answered_for
    )
    if fate.action is Action.RETIRE:
        await _retire(draft, memory, fate, contradiction, dispute)
        draft.save(unscheduled(draft.memories[memory_id]))
        return fate.action

    is_its_own = memory.state is State.ACTIVE or memory.marks.cascade_stamp is not None
    if memory.state is State.COMPRESSED or not is_its_own:
        # An abstraction answers for it, or something other than the cascade hid it.
        fate = replace(fate, action=Action.RETAIN, leaves_at=None, is_exposed=False)
        if contradiction < draft.policy.retire_contradiction:
            fate = replace(fate, changes_at=None)
    elif memory.is_abstraction and (fate.action in HIDING or fate.leaves_at):
        fate = await _fade_abstraction(draft, memory, fate)
    else:
        await _move(draft, memory, fate)
    if draft.memories[memory_id].state is not State.RETIRED:
        _schedule(draft, draft.memories[memory_id], fate, contradiction)
    return fate.action


async def _dispute_against(draft: Draft, memory: Memory) -> Edge | None:
    """Only a caller settles a dispute against a pin or a key, and only a live rival counts."""
    edges = await draft.edges([memory.id], EdgeType.CONTRADICTS)
    if not edges or is_safe_from_the_judge(memory):
        return None
    in_recall = {
        rival.id
        for rival in await draft.load(each.end for each in edges)
        if rival.state_at(draft.now) in (State.ACTIVE, State.COMPRESSED)
    }
    live = (x for x in edges if x.end in in_recall and disputes.is_for_upkeep(x, draft.policy))
    return disputes.strongest_against(memory.id, live)


async def _has_stand_in(draft: Draft, memory: Memory) -> bool:
    if memory.feedback.trust > DISTRUSTED or memory.importance < scoring.PROTECTED_FROM:
        return False
    reader = DreamReader(draft.store, draft.namespace)
    near = await reader.nearest([memory.id], STAND_INS_TRIED, STAND_IN_COSINE)
    return any(
        other.state is State.ACTIVE
        and other.feedback.helpful_count > other.feedback.unhelpful_count
        and details_agree(memory.text, other.text)
        for other in await draft.load(each.other_id for each in near)
    )


async def _retire(
    draft: Draft, memory: Memory, fate: Fate, contradiction: float, dispute: Edge | None
) -> None:
    reason = (
        f"Its contradiction reached {contradiction:.2f} and its retention, {fate.retention:.2f}, "
        f"is under {draft.policy.retire_threshold:.2f}."
    )
    rival = draft.memories[dispute.end] if dispute else None
    await retire(
        draft,
        memory.id,
        at=max(rival.valid_from, memory.last_observed_at) if rival else draft.now,
        reason=reason,
        cause=Cause.CASCADE,
        successor_id=rival.id if rival else None,
        confidence=contradiction,
        judge_version=dispute.judge_version if dispute else None,
    )


async def _move(draft: Draft, memory: Memory, fate: Fate) -> None:
    policy, score = draft.policy, f"Its retention, {fate.retention:.2f},"
    if fate.action is Action.PRUNE and memory.state is not State.ARCHIVED:
        draft.record(
            "archive",
            moved(memory, Move.ARCHIVE),
            f"{score} is at or under the pruning threshold of {policy.prune_threshold:.2f}.",
            remove=await draft.edges([memory.id], EdgeType.ASSOCIATED),
        )
    elif fate.action is Action.SUPPRESS and memory.state is not State.SUPPRESSED:
        draft.record(
            "suppress",
            moved(memory, Move.SUPPRESS),
            f"{score} is at or under the suppression threshold of {policy.suppress_threshold:.2f}.",
        )
    elif fate.action not in HIDING and memory.state in HIDDEN_BY_DISUSE:
        back = moved(memory, Move.REVIVE).with_marks(provisional=True)
        draft.record("revive", back, f"{score} no longer calls for hiding it.")


async def _fade_abstraction(draft: Draft, abstraction: Memory, fate: Fate) -> Fate:
    """Its sources would answer in its place, so it goes only if disuse may take them too."""
    leaves = (await families.stored_leaves(draft, [abstraction.id]))[abstraction.id]
    if any(leaf.importance >= scoring.PROTECTED_FROM for leaf in leaves):
        return Fate(action=Action.RETAIN, retention=fate.retention)
    if fate.action in HIDING:
        reason = f"Its retention fell to {fate.retention:.2f}, so its sources fade one by one."
        for source in await dissolve(draft, abstraction.id, reason):
            await _settle(draft, draft.save(source.with_marks(set_apart=True)).id)
    return fate


def _schedule(draft: Draft, memory: Memory, fate: Fate, contradiction: float) -> None:
    memory = draft.save(
        memory.with_marks(
            due_at=min(filter(None, (fate.changes_at, memory.expires_at)), default=None),
            cascade_stamp=scoring.stamp(draft.policy)
            if fate.is_exposed or (memory.marks.cascade_stamp and memory.state in HIDDEN_BY_DISUSE)
            else None,
            standing=reconsolidation.trust_level(memory, contradiction),
        )
    )
    scheduled = memory.with_marks(leaves_at=fate.leaves_at)
    if fate.leaves_at and not memory.marks.leaves_at:
        reason = f"Unless it proves useful, it leaves recall on {fate.leaves_at:%Y-%m-%d}."
        draft.record("schedule", scheduled, reason)
    else:
        draft.save(scheduled)
