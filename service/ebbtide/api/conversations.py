"""Checks a conversation turn by turn, so that one bad turn does not cost the others."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from ebbtide import limits
from ebbtide.api import messages, validation
from ebbtide.errors import EbbtideError, InvalidArgumentError
from ebbtide.ingest.conversation import Conversation, StoredTurn
from ebbtide.ingest.remember import check_observed_at
from ebbtide.ingest.rules.resending import Turn
from ebbtide.v1 import memory_pb2 as pb

_IS_ASSISTANTS = {"user": False, "human": False, "assistant": True, "ai": True, "model": True}
_SKIPPED_ROLES = ("system", "developer", "tool", "function")

# None stands for a turn that is skipped.
Checked = Turn | EbbtideError | None


def checked_turns(request: pb.RememberConversationRequest, now: datetime) -> list[Checked]:
    if len(request.turns) > limits.TURNS:
        raise InvalidArgumentError(
            f"turns has {len(request.turns):,} turns, and the limit is {limits.TURNS:,}. "
            "Send a longer conversation in parts, under one thread.",
            reason="LIMIT_EXCEEDED",
        )
    return [_checked(each, now) for each in request.turns]


def conversation(request: pb.RememberConversationRequest, turns: Sequence[Checked]) -> Conversation:
    return Conversation(
        namespace=validation.namespace(request.namespace),
        turns=[each for each in turns if isinstance(each, Turn)],
        subject=validation.bounded(request.subject, "subject"),
        thread=validation.bounded(request.thread, "thread"),
        metadata_json=validation.metadata_json(request.metadata),
    )


def response(
    turns: Sequence[Checked], stored: Mapping[int, StoredTurn], now: datetime
) -> pb.RememberConversationResponse:
    reply = pb.RememberConversationResponse(masked=sum(each.masked for each in stored.values()))
    position, room = 0, limits.PAGE_BYTES
    for turn in turns:
        if turn is None:
            reply.turns.add(status=pb.TURN_STATUS_SKIPPED)
        elif isinstance(turn, EbbtideError):
            reply.turns.add(status=pb.TURN_STATUS_REFUSED, error=messages.note_error(turn))
        elif position not in stored:
            reply.turns.add(status=pb.TURN_STATUS_KNOWN)
        else:
            new = stored[position]
            claims = [messages.remembered(each, now) for each in new.claims]
            room -= sum(each.ByteSize() for each in claims)
            reply.cut = room < 0
            reply.turns.add(
                status=pb.TURN_STATUS_STORED,
                memory_id=new.memory_id,
                claims=[] if reply.cut else claims,
            )
        position += isinstance(turn, Turn)
    return reply


def _checked(given: pb.Turn, now: datetime) -> Checked:
    role = given.role.strip().lower()
    if role in _SKIPPED_ROLES or not given.content.strip():
        return None
    try:
        if role not in _IS_ASSISTANTS:
            raise InvalidArgumentError(
                f'The role {given.role!r:.80} is neither "user" nor "assistant". '
                "A speaker's name goes in name."
            )
        at = None
        if given.HasField("observed_at"):
            at = validation.moment(given.observed_at, "observed_at")
            check_observed_at(at, now)
        is_assistants = _IS_ASSISTANTS[role]
        name = validation.bounded(given.name, "name")
        return Turn(
            speaker=name or ("assistant" if is_assistants else "user"),
            text=validation.bounded(given.content, "content", limits.TEXT_BYTES).strip(),
            is_assistants=is_assistants,
            at=at,
        )
    except EbbtideError as refusal:
        return refusal
