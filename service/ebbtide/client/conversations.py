"""Conversations, in the shape that OpenAI's chat API gives them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ebbtide import limits
from ebbtide.client import encoding
from ebbtide.client.decoding import decode
from ebbtide.client.methods import call
from ebbtide.client.results import ConversationResult, RememberResult, TurnResult, TurnStatus
from ebbtide.client.transport import Transport, error_for
from ebbtide.errors import InvalidArgumentError
from ebbtide.v1 import memory_pb2 as pb

_TEXT_PARTS = ("text", "input_text", "output_text")


class ConversationCalls(Transport):
    @call
    async def remember_conversation(
        self,
        turns: Iterable[Mapping[str, Any]],
        *,
        thread: str | None = None,
        subject: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> ConversationResult:
        """Keeps each turn, and makes beliefs of the facts that users state.

        A turn has `role` and `content`, and may have `name` and `observed_at`. Turns that were
        stored before are passed over. A bad turn's result has `error`, and the others are stored.
        """
        if isinstance(turns, str | bytes | Mapping) or not isinstance(turns, Iterable):
            raise InvalidArgumentError('Give a list of turns: [{"role": "user", "content": "…"}].')
        encoded = [_turn(each) for each in turns]
        replies = []
        for part in _parts([each for each in encoded if isinstance(each, pb.Turn)]):
            request = self._request(
                pb.RememberConversationRequest,
                turns=part,
                thread=thread or "",
                subject=subject or "",
                metadata=None if metadata is None else encoding.struct(metadata),
            )
            replies.append(await self._send(request, retry=True, long=True))
        results = (_result(each) for reply in replies for each in reply.turns)
        return ConversationResult(
            [next(results) if isinstance(each, pb.Turn) else each for each in encoded],
            masked=sum(each.masked for each in replies),
            cut=any(each.cut for each in replies),
        )


def _turn(given: object) -> pb.Turn | TurnResult:
    """Refuses here whatever would cost the call, and with it the other turns."""
    try:
        if not isinstance(given, Mapping) or not given.get("role"):
            raise InvalidArgumentError(f"A turn is a mapping with a role, not {given!r:.80}.")
        with encoding.checked():
            turn = pb.Turn(
                role=given["role"],
                content=_text(given.get("content")),
                name=given.get("name") or "",
                observed_at=encoding.timestamp(given.get("observed_at")),
            )
    except InvalidArgumentError as error:
        return TurnResult(TurnStatus.REFUSED, error=error)
    # Enough of it for the service to refuse or skip, and no more than a request can carry.
    turn.content = turn.content[: 2 * limits.TEXT_BYTES]
    return turn


def _text(content: object) -> str:
    """Images, tool calls and their results are no speech."""
    if isinstance(content, str | None):
        return content or ""
    if isinstance(content, Mapping):
        return _text(content.get("text")) if content.get("type", "text") in _TEXT_PARTS else ""
    if isinstance(content, list | tuple):
        return "\n".join(filter(None, map(_text, content)))
    raise InvalidArgumentError(f"content is text or a list of parts, not {content!r:.80}.")


def _parts(turns: Sequence[pb.Turn]) -> Iterator[list[pb.Turn]]:
    part: list[pb.Turn] = []
    size = 0
    for turn in turns:
        if len(part) == limits.TURNS or size + turn.ByteSize() > limits.PAGE_BYTES:
            yield part
            part, size = [], 0
        part.append(turn)
        size += turn.ByteSize()
    yield part


def _result(message: pb.TurnResult) -> TurnResult:
    error = message.error
    return TurnResult(
        TurnStatus(pb.TurnStatus.Name(message.status).removeprefix("TURN_STATUS_").lower()),
        message.memory_id,
        [decode(RememberResult, each) for each in message.claims],
        error_for(error.code, error.message, error.reason) if error.message else None,
    )
