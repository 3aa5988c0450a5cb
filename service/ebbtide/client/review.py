"""The calls of ReviewService."""

from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from enum import StrEnum

from ebbtide.client import encoding
from ebbtide.client.decoding import decode
from ebbtide.client.encoding import Time
from ebbtide.client.methods import call, iterate
from ebbtide.client.patience import RETRY_PAUSES
from ebbtide.client.results import Memory
from ebbtide.client.review_results import Action, Answer, BeliefChange, Dispute, Maker, Subject
from ebbtide.client.transport import Pages, Transport
from ebbtide.errors import (
    DeadlineExceededError,
    InvalidArgumentError,
    ResourceExhaustedError,
    UnavailableError,
)
from ebbtide.v1 import review_pb2 as pb

RESUME_PAUSE_SECONDS = 0.5


class ReviewCalls(Transport):
    @iterate
    async def disputes(self, *, subject: str | None = None) -> AsyncGenerator[Dispute, None]:
        """Iterates over the open disputes."""
        async for page in Pages(self, self._request(pb.ListDisputesRequest, subject=subject)):
            for dispute in page.disputes:
                yield decode(Dispute, dispute)

    @iterate
    async def changes(
        self,
        *,
        since: Time | None = None,
        until: Time | None = None,
        subject: str | None = None,
        actions: str | Iterable[str] = (),
        min_confidence: float | None = None,
        max_confidence: float | None = None,
        made_by: str | None = None,
        unreviewed: bool = False,
        cursor: str = "",
        follow: bool = False,
    ) -> AsyncGenerator[BeliefChange, None]:
        """Iterates over changes of belief, oldest first, from after the change with that `cursor`.

        With `follow` it then waits for new ones, and resumes by itself whenever it is cut off.
        """
        with encoding.checked():
            wanted = pb.ChangeFilter(
                since=encoding.timestamp(since),
                until=encoding.timestamp(until),
                subject=subject,
                actions=[
                    pb.Action.Value(_name(Action, each))
                    for each in ([actions] if isinstance(actions, str) else actions)
                ],
                min_confidence=min_confidence,
                max_confidence=max_confidence,
                made_by=pb.MAKER_UNSPECIFIED
                if made_by is None
                else pb.Maker.Value(_name(Maker, made_by)),
                unreviewed=unreviewed,
            )
        if follow:
            following = self._request(pb.FollowChangesRequest, filter=wanted, cursor=cursor)
            async with aclosing(self._follow(following)) as found:
                async for change in found:
                    yield change
        else:
            listing = self._request(pb.ListChangesRequest, filter=wanted, page_token=cursor)
            async for page in Pages(self, listing):
                for each in page.changes:
                    yield decode(BeliefChange, each)

    @call
    async def keep_both(self, one: str, other: str, *, reason: str = "") -> list[Memory]:
        """Both are true: ends their dispute, or undoes the retirement or merge. Gives the two."""
        request = self._request(pb.KeepBothRequest, id=one, other_id=other, reason=reason)
        return [decode(Memory, each) for each in (await self._send(request, retry=True)).memories]

    @call
    async def review(self, change_id: str, answer: str, *, reason: str = "") -> list[Memory]:
        """Answers a decision of the judge with "right", "both" or "reversed". Gives its sides."""
        request = self._request(
            pb.ReviewChangeRequest,
            id=change_id,
            answer=pb.Answer.Value(_name(Answer, answer)),
            reason=reason,
        )
        return [decode(Memory, each) for each in (await self._send(request, retry=True)).memories]

    @iterate
    async def subjects(self) -> AsyncGenerator[Subject, None]:
        """Iterates over the subjects that have memories, by name."""
        async for page in Pages(self, self._request(pb.ListSubjectsRequest)):
            for subject in page.subjects:
                yield decode(Subject, subject)

    async def _follow(self, request: pb.FollowChangesRequest) -> AsyncGenerator[BeliefChange, None]:
        """Gives up only on a service that has never answered, since its address may be wrong."""
        first_pauses, has_answered = list(RETRY_PAUSES), False
        while True:
            try:
                with self._stream(pb.FollowChangesRequest, [request]) as stream:
                    while (response := await stream.read()) is not None:
                        has_answered, request.cursor = True, response.cursor
                        for change in response.changes:
                            yield decode(BeliefChange, change)
                return
            except (UnavailableError, DeadlineExceededError, ResourceExhaustedError):
                if not (has_answered or first_pauses):
                    raise
            await self._pause(RESUME_PAUSE_SECONDS if has_answered else first_pauses.pop(0))


def _name(kind: type[StrEnum], word: str) -> str:
    """The contract's name for a word: "retire" is ACTION_RETIRE."""
    if word not in list(kind):
        noun = kind.__name__.lower()
        raise InvalidArgumentError(f"{word!r} is no {noun}. Choose from: {', '.join(kind)}.")
    return f"{kind.__name__}_{word}".upper()
