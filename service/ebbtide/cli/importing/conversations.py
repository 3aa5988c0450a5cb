"""Sends conversations one at a time and oldest first, since each may correct those before it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from ebbtide import Client, TurnStatus
from ebbtide.cli.importing.products.product import Conversation
from ebbtide.cli.importing.summary import Summary
from ebbtide.errors import InvalidArgumentError
from ebbtide.integrations.turns import Turn, as_messages

COPIES = "copies of turns that the files hold elsewhere"

# A chat that was taken up again goes on after the chats that came between.
_LONGEST_PAUSE = timedelta(hours=1)
_TURNS_BETWEEN_PROGRESS = 256
_UNDATED = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Found:
    conversation: Conversation
    file: str
    line: int
    metadata: Mapping[str, Any]


@dataclass(frozen=True)
class Sitting:
    """Turns that follow each other closely, which one call stores."""

    of: Found
    turns: list[Turn]

    @property
    def start(self) -> datetime:
        return self.turns[0].at or _UNDATED


def sittings(found: Iterable[Found], left_out: Counter[str]) -> list[Sitting]:
    dated: list[Found] = []
    undated: list[Found] = []
    for each in found:
        if turns := each.conversation.turns:
            (dated if turns[0].at else undated).append(each)
    settings = [each for each in dated if each.conversation.is_standing]
    chats = [each for each in dated if not each.conversation.is_standing]
    in_time = [*_changes(settings), *_at_pauses(_without_copies(chats, left_out))]
    return [*sorted(in_time, key=lambda each: each.start), *_whole(undated, left_out)]


def _changes(settings: Iterable[Found]) -> Iterator[Sitting]:
    latest: dict[str, str] = {}
    told = (Sitting(each, list(each.conversation.turns)) for each in settings)
    for each in sorted(told, key=lambda each: each.start):
        if latest.get(thread := each.of.conversation.thread) != each.turns[0].text:
            latest[thread] = each.turns[0].text
            yield each


def _without_copies(chats: Sequence[Found], left_out: Counter[str]) -> Iterator[Found]:
    """A forked chat opens with copies of its parent's turns. The older thread keeps them."""
    ages = {
        x.conversation.thread: x.conversation.began or x.conversation.turns[-1].at for x in chats
    }
    seen: set[Turn] = set()
    for each in sorted(chats, key=lambda each: ages[each.conversation.thread] or _UNDATED):
        chat = each.conversation
        turns = [replace(turn, id=turn.id or chat.thread) for turn in chat.turns]
        new = [turn for turn in turns if turn not in seen]
        seen.update(new)
        left_out[COPIES] += len(turns) - len(new)
        yield replace(each, conversation=replace(chat, turns=new))


def _at_pauses(chats: Iterable[Found]) -> list[Sitting]:
    found: list[Sitting] = []
    open_in: dict[str, Sitting] = {}
    for each in chats:
        thread = each.conversation.thread
        for turn in each.conversation.turns:
            if thread not in open_in or _ends_before(open_in[thread], turn):
                open_in[thread] = Sitting(each, [])
                found.append(open_in[thread])
            open_in[thread].turns.append(turn)
    return found


def _ends_before(sitting: Sitting, turn: Turn) -> bool:
    pause = (turn.at or _UNDATED) - (sitting.turns[-1].at or _UNDATED)
    # Equal turns at one time are told apart by their order in a call, so they share one.
    is_full = len(sitting.turns) >= _TURNS_BETWEEN_PROGRESS and pause > timedelta()
    return is_full or pause > _LONGEST_PAUSE


def _whole(undated: Sequence[Found], left_out: Counter[str]) -> Iterator[Sitting]:
    """The service knows a turn with no time by its neighbour, which a lone turn lacks."""
    openings = {
        (each.conversation.thread, each.conversation.turns[0])
        for each in undated
        if each.conversation.turns[1:]
    }
    for each in undated:
        chat = each.conversation
        if not chat.turns[1:] and (chat.thread, chat.turns[0]) in openings:
            left_out[COPIES] += 1
        else:
            yield Sitting(each, list(chat.turns))


def send(
    client: Client,
    to_send: Iterable[Sitting],
    subject: str | None,
    metadata: Mapping[str, Any],
    summary: Summary,
) -> Iterator[Sitting]:
    """Yields each once it is stored."""
    threads: set[str] = set()
    for sitting in to_send:
        found, thread = sitting.of, sitting.of.conversation.thread
        messages = []
        for pieces, secrets in map(as_messages, sitting.turns):
            messages += pieces
            summary.masked += secrets
        try:
            result = client.remember_conversation(
                messages, thread=thread, subject=subject, metadata={**metadata, **found.metadata}
            )
        except InvalidArgumentError as error:
            summary.refuse(found.file, found.line, f"In the conversation {thread:.80}: {error}")
            continue
        for turn in result.turns:
            if turn.error:
                summary.refuse(
                    found.file, found.line, f"In the conversation {thread}: {turn.error}"
                )
            elif turn.status is TurnStatus.STORED:
                summary.turns_stored += 1
                threads.add(thread)
            summary.turns_already_imported += turn.status is TurnStatus.KNOWN
            for claim in turn.claims:
                summary.count(claim)
        summary.masked += result.masked
        summary.conversations = len(threads)
        yield sitting
