"""Changes of belief, by the page or as they come.

A namespace numbers its events in the order of its commits, so a number is a cursor on any replica.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, Collection, Sequence
from dataclasses import dataclass, field

from ebbtide.core.context import Context
from ebbtide.core.reply_sizes import most_bytes
from ebbtide.errors import InvalidArgumentError
from ebbtide.limits import PAGE_BYTES
from ebbtide.review.rules import changes as rules
from ebbtide.review.rules.changes import Action, Maker
from ebbtide_graph import review
from ebbtide_graph.records import Event, Undo
from ebbtide_graph.review import EventFilter
from ebbtide_graph.rows import from_json

# Each may bring two long texts.
LARGEST_PAGE = 200
LOOK_EVERY_SECONDS = 0.5
# Each message has its key checked again, and shows whether the follower is still there.
LONGEST_SILENCE_SECONDS = 9


@dataclass(frozen=True, slots=True, kw_only=True)
class Wanted:
    events: EventFilter
    actions: Collection[Action]
    made_by: Maker | None
    unreviewed: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    event: Event
    action: Action
    made_by: Maker
    subject: str
    text: str
    other_id: str
    other_text: str
    unreviewed: bool


@dataclass(frozen=True, slots=True)
class Page:
    # Every change up to here has been given.
    cursor: int
    has_more: bool = False
    changes: Sequence[Change] = field(default_factory=list)


async def page_of_changes(
    context: Context, namespace: str, wanted: Wanted, after: int, size: int = LARGEST_PAGE
) -> Page:
    database, size = context.store.database, min(size, LARGEST_PAGE)
    latest = (await context.store.namespace(namespace)).sequence
    if after > latest:
        raise InvalidArgumentError(
            f"The cursor is past the last change of {namespace!r}, so it is from another namespace "
            "or another store.",
            reason="UNKNOWN_CURSOR",
        )
    if after == latest or (settled := await review.settled_sequence(database, namespace)) <= after:
        return Page(after)
    up_to = min(settled, after + review.REACH)
    actions = rules.events_for(wanted.actions)
    events = await review.events(
        database, namespace, actions, wanted.events, after=after, up_to=up_to, limit=size
    )
    # Each brings a second text of about the same length.
    read = await context.store.fitting(namespace, [x.memory_id for x in events], PAGE_BYTES // 2)
    if len(read) < len(events):
        events, size = events[: len(read)], len(read)
    found: list[Change] = []
    room = PAGE_BYTES
    for change in await _described(context, namespace, events):
        if _is_wanted(change, wanted):
            parts = change.text, change.other_text, change.subject
            room -= most_bytes(change.event) + sum(map(most_bytes, parts))
            if found and room < 0:
                return Page(found[-1].event.sequence, True, found)
            found.append(change)
    cursor = events[-1].sequence if len(events) == size else up_to
    return Page(cursor, cursor < settled, found)


async def follow_changes(
    context: Context, namespace: str, wanted: Wanted, after: int
) -> AsyncGenerator[Page, None]:
    speak_at = time.monotonic()
    while True:
        page = await page_of_changes(context, namespace, wanted, after)
        after = page.cursor
        if page.changes or time.monotonic() >= speak_at:
            yield page
            speak_at = time.monotonic() + LONGEST_SILENCE_SECONDS
        if not page.has_more:
            await asyncio.sleep(LOOK_EVERY_SECONDS)


def _is_wanted(change: Change, wanted: Wanted) -> bool:
    return (
        change.action in wanted.actions
        and wanted.made_by in (None, change.made_by)
        and (change.unreviewed or not wanted.unreviewed)
    )


async def _described(context: Context, namespace: str, events: Sequence[Event]) -> list[Change]:
    store = context.store
    read = [
        (event, undo, action, rules.other_id(event, undo) or "")
        for event in events
        if (action := rules.action_of(event, undo := from_json(Undo, event.undo_json)))
    ]
    if not read:
        return []
    other_ids = [other_id for *_, other_id in read]
    views = await store.views(namespace, [*(event.memory_id for event, *_ in read), *other_ids])
    observations = await store.observations_by_id(namespace, other_ids)
    texts = {each.memory.id: each.memory.text for each in views.values()}
    texts |= {each.id: each.text for each in observations.values()}
    decisions = [each.id for each in events if rules.is_a_decision(each)]
    unreviewed = await review.unreviewed(store.database, namespace, decisions, context.clock())
    return [
        Change(
            event=event,
            action=action,
            made_by=rules.maker_of(event, undo),
            subject=view.memory.subject,
            # Upkeep may since have made the merged wording the memory's own.
            text=view.memory.judged_text if other_id in observations else view.memory.text,
            other_id=other_id if other_id in texts else "",
            other_text=texts.get(other_id, ""),
            unreviewed=event.id in unreviewed,
        )
        for event, undo, action, other_id in read
        if (view := views.get(event.memory_id)) and not view.memory.is_abstraction
    ]
