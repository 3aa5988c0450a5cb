"""Meets a cap on active memories, and gives back what it shed when the cap is eased."""

from dataclasses import replace
from datetime import datetime

from ebbtide.beliefs.rules.transitions import Move, moved_if_allowed
from ebbtide.core.context import Context
from ebbtide.core.job import Backlog, Job, Page
from ebbtide.retention.rules.scoring import worth
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Namespace, Policy, State
from ebbtide_graph.retention import waiting
from ebbtide_graph.upkeep import measurements

PAGE_SIZE = 50
# How many more than it needs it weighs against each other.
ALSO_WEIGHED = 150


class Shed:
    name = "shed"

    async def backlog(self, context: Context, namespace: Namespace, now: datetime) -> Backlog:
        policy, database = namespace.policy, context.store.database
        if _was_eased(policy):
            return Backlog(1)
        if not policy.max_active:
            return Backlog(0)
        sizes = await measurements.sizes(database, namespace.name)
        excess = sizes[State.ACTIVE] - policy.max_active
        # Pinned memories are never shed, so they may keep a namespace over its cap.
        is_possible = excess > 0 and await waiting.sheddable_ids(database, namespace.name, 1)
        return Backlog(excess if is_possible else 0)

    async def run_page(self, context: Context, draft: Draft, cursor: object | None) -> Page:
        if cursor == draft.base.revision:
            # The last page was only previewed, and this one would repeat it.
            return Page(examined=0, cursor=None)
        cap = draft.policy.max_active
        active = (await measurements.sizes(draft.store.database, draft.namespace))[State.ACTIVE]
        if _was_eased(draft.policy):
            count = await _give_back(draft, min(PAGE_SIZE, cap - active) if cap else PAGE_SIZE)
        else:
            count = await _shed(draft, min(PAGE_SIZE, active - cap)) if cap else 0
        has_more = count == PAGE_SIZE
        return Page(examined=len(draft.memories), cursor=draft.base.revision if has_more else None)


SHED = Job(
    name="shed",
    phases=(Shed(),),
    signal="over_cap",
    purpose="meet the cap by shedding the least valuable memories",
    backlog_of="active memories over the cap",
    reads_per_item=2,
    stage=5,
)


def _was_eased(policy: Policy) -> bool:
    return bool(policy.tuning.shed_to) and not 0 < policy.max_active <= policy.tuning.shed_to


async def _shed(draft: Draft, count: int) -> int:
    if count <= 0:
        return 0
    ids = await waiting.sheddable_ids(draft.store.database, draft.namespace, count + ALSO_WEIGHED)
    weighed = await draft.load(ids)
    least = sorted(weighed, key=lambda each: worth(each, draft.now))[:count]
    for memory in least:
        draft.record(
            "shed",
            # With no stamp, the cascade does not take it for its own and bring it back.
            moved_if_allowed(memory, Move.SUPPRESS).with_marks(cascade_stamp=None),
            f"It was among the least valuable, under a cap of {draft.policy.max_active:,}.",
        )
    _note_cap(draft)
    return len(least)


async def _give_back(draft: Draft, room: int) -> int:
    ids = await waiting.shed_ids(draft.store.database, draft.namespace, max(0, room))
    for memory in await draft.load(ids):
        back = moved_if_allowed(memory, Move.REVIVE).with_marks(due_at=draft.now)
        draft.record("revive", back, "The cap under which it was shed has been eased.")
    if len(ids) < PAGE_SIZE:
        _note_cap(draft)
    return len(ids)


def _note_cap(draft: Draft) -> None:
    policy = draft.policy
    draft.policy = replace(policy, tuning=replace(policy.tuning, shed_to=policy.max_active))
