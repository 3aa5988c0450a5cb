"""The handlers of ReviewService."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import asdict
from enum import StrEnum
from typing import Any, TypeVar

from ebbtide.api import messages, validation
from ebbtide.api.gate import Call
from ebbtide.beliefs.rules.disputes import reason_for
from ebbtide.core.context import Context
from ebbtide.errors import InvalidArgumentError
from ebbtide.review.answering import Answer, answer_decision, keep_both
from ebbtide.review.changes import Change, Wanted, follow_changes, page_of_changes
from ebbtide.review.disputes import page_of_disputes
from ebbtide.review.rules.changes import Action, Maker
from ebbtide.v1 import resources_pb2
from ebbtide.v1 import review_pb2 as pb
from ebbtide.v1.review_pb2_grpc import ReviewServiceServicer
from ebbtide_graph import review
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import MemoryView
from ebbtide_graph.review import EventFilter

Word = TypeVar("Word", bound=StrEnum)

DEFAULT_PAGE_SIZE = 100


class ReviewService(ReviewServiceServicer):
    def __init__(self, context: Context) -> None:
        self._context = context

    async def ListDisputes(
        self, request: pb.ListDisputesRequest, context: Call
    ) -> pb.ListDisputesResponse:
        found, following = await page_of_disputes(
            self._context,
            validation.namespace(request.namespace),
            validation.bounded(request.subject, "subject") if request.HasField("subject") else None,
            validation.page_position(request.page_token, parts=2),
            validation.count(request.page_size, "page_size", DEFAULT_PAGE_SIZE),
        )
        now = self._context.clock()
        return pb.ListDisputesResponse(
            disputes=[
                pb.Dispute(
                    older=messages.memory(each.older, now),
                    newer=messages.memory(each.newer, now),
                    reason=reason_for(each.edge),
                    confidence=each.edge.confidence or 0.0,
                    opened_at=messages.timestamp(each.edge.at),
                )
                for each in found
            ],
            next_page_token=".".join(map(str, following)),
        )

    async def ListChanges(
        self, request: pb.ListChangesRequest, context: Call
    ) -> pb.ListChangesResponse:
        page = await page_of_changes(
            self._context,
            validation.namespace(request.namespace),
            _wanted(request.filter),
            _cursor(request.page_token),
            validation.count(request.page_size, "page_size", DEFAULT_PAGE_SIZE),
        )
        return pb.ListChangesResponse(
            changes=map(_change, page.changes),
            next_page_token=str(page.cursor) if page.has_more else "",
        )

    async def FollowChanges(
        self, request: pb.FollowChangesRequest, context: Call
    ) -> AsyncIterator[pb.FollowChangesResponse]:
        namespace, wanted = validation.namespace(request.namespace), _wanted(request.filter)
        if wanted.events.until:
            raise InvalidArgumentError("Following has no end, so it takes no until.")
        following = follow_changes(self._context, namespace, wanted, _cursor(request.cursor))
        async with aclosing(following) as pages:
            async for page in pages:
                yield pb.FollowChangesResponse(
                    changes=map(_change, page.changes), cursor=str(page.cursor)
                )

    async def KeepBoth(self, request: pb.KeepBothRequest, context: Call) -> pb.KeepBothResponse:
        one_id = validation.required(request.id, "id")
        other_id = validation.required(request.other_id, "other_id")
        reason = validation.reason(request.reason)
        memories = await self._change(
            request.namespace,
            lambda draft: keep_both(self._context, draft, one_id, other_id, reason),
        )
        return pb.KeepBothResponse(memories=memories)

    async def ReviewChange(
        self, request: pb.ReviewChangeRequest, context: Call
    ) -> pb.ReviewChangeResponse:
        event_id, reason = validation.required(request.id, "id"), validation.reason(request.reason)
        answer = _word(Answer, pb.Answer, request.answer)
        memories = await self._change(
            request.namespace,
            lambda draft: answer_decision(self._context, draft, event_id, answer, reason),
        )
        return pb.ReviewChangeResponse(memories=memories)

    async def ListSubjects(
        self, request: pb.ListSubjectsRequest, context: Call
    ) -> pb.ListSubjectsResponse:
        size = validation.count(request.page_size, "page_size", DEFAULT_PAGE_SIZE)
        found = await review.subjects(
            self._context.store.database,
            validation.namespace(request.namespace),
            after=validation.bounded(request.page_token, "page_token"),
            limit=size + 1,
            now=self._context.clock(),
        )
        return pb.ListSubjectsResponse(
            subjects=[pb.Subject(**asdict(each)) for each in found[:size]],
            next_page_token=found[size - 1].name if len(found) > size else "",
        )

    async def _change(
        self, namespace: str, change: Callable[[Draft], Awaitable[list[str]]]
    ) -> list[resources_pb2.Memory]:
        async def change_and_view(draft: Draft) -> list[MemoryView]:
            return await draft.views(await change(draft))

        views = await self._context.editor.edit(
            validation.namespace(namespace), change_and_view, is_slow=True
        )
        return [messages.memory(each, self._context.clock()) for each in views]


def _cursor(given: str) -> int:
    try:
        return validation.page_position(given, parts=1)[0]
    except InvalidArgumentError:
        raise InvalidArgumentError(
            "The cursor is not one that a change gave out.", reason="UNKNOWN_CURSOR"
        ) from None


def _word(kind: type[Word], contract: Any, number: int) -> Word:
    if not number or number not in contract.values():
        raise InvalidArgumentError(
            f"The {kind.__name__.lower()} must be one of: {', '.join(kind)}."
        )
    return kind[contract.Name(number).partition("_")[2]]


def _wanted(given: pb.ChangeFilter) -> Wanted:
    has = given.HasField
    validation.few(given.actions, "actions")
    least = validation.fraction(given.min_confidence, "min_confidence")
    most = validation.fraction(given.max_confidence, "max_confidence")
    return Wanted(
        events=EventFilter(
            since=validation.moment(given.since, "since") if has("since") else None,
            until=validation.moment(given.until, "until") if has("until") else None,
            subject=validation.bounded(given.subject, "subject") if has("subject") else None,
            min_confidence=least if has("min_confidence") else None,
            max_confidence=most if has("max_confidence") else None,
        ),
        actions={_word(Action, pb.Action, each) for each in given.actions} or set(Action),
        made_by=_word(Maker, pb.Maker, given.made_by) if given.made_by else None,
        unreviewed=given.unreviewed,
    )


def _change(change: Change) -> pb.BeliefChange:
    event = change.event
    return pb.BeliefChange(
        id=event.id,
        cursor=str(event.sequence),
        at=messages.timestamp(event.at),
        action=pb.Action.Value(f"ACTION_{change.action.name}"),
        memory_id=event.memory_id,
        text=change.text,
        other_id=change.other_id,
        other_text=change.other_text,
        subject=change.subject,
        reason=event.reason,
        confidence=event.confidence,
        made_by=pb.Maker.Value(f"MAKER_{change.made_by.name}"),
        run_id=event.run_id or "",
        unreviewed=change.unreviewed,
    )
