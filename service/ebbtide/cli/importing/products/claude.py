"""Claude.ai's `conversations.json`, and Claude Code's transcripts."""

from collections.abc import Iterator, Mapping
from typing import Any

from ebbtide.cli.importing.products.product import (
    EDITED_AWAY,
    Conversation,
    Product,
    Reading,
    shown_branch,
)
from ebbtide.integrations import claude_code
from ebbtide.integrations.turns import ATTACHMENTS, Turn, speech

_ROLES = {"human": "user", "assistant": "assistant"}


def _read_chat(chat: Mapping[str, Any], reading: Reading) -> Iterator[Conversation]:
    messages, left_out = list(filter(None, chat["chat_messages"])), reading.left_out
    if any(each.get("parent_message_uuid") for each in messages):
        parents = {each["uuid"]: each.get("parent_message_uuid") for each in messages}
        branch = set(shown_branch(parents, messages[-1]["uuid"]))
        left_out[EDITED_AWAY] += len(messages) - len(branch)
        messages = [each for each in messages if each["uuid"] in branch]
    began = at = reading.time(chat.get("created_at"), *(x.get("created_at") for x in messages))
    turns = []
    for message in messages:
        at = reading.time(message.get("created_at")) or at
        left_out[ATTACHMENTS] += len(message.get("files") or message.get("attachments") or ())
        # Where there are blocks, `text` also holds the thinking.
        if text := speech(message.get("content") or message.get("text"), left_out):
            role = _ROLES.get(message["sender"], message["sender"])
            turns.append(Turn(role=role, text=text, at=at, id=str(message.get("uuid") or "")))
    title = chat.get("name") or ""
    yield Conversation(thread=str(chat["uuid"]), turns=turns, title=title, began=began)


def _read_entry(entry: Mapping[str, Any], reading: Reading) -> Iterator[Conversation]:
    if entry.get("forkedFrom"):
        reading.left_out["lines that a fork copied from another session"] += 1
    elif turn := claude_code.turn_in(entry, reading.left_out):
        yield Conversation(thread=str(entry["sessionId"]), turns=[turn])


EXPORT = Product("claude", "a Claude.ai export", lambda chat: "chat_messages" in chat, _read_chat)
CODE_TRANSCRIPT = Product(
    "claude-code", "a Claude Code transcript", claude_code.is_entry, _read_entry
)
