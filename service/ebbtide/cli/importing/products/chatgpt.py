"""ChatGPT's `conversations.json`, in which each chat is a tree of messages."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ebbtide.cli.importing.products.product import (
    EDITED_AWAY,
    Conversation,
    Product,
    Reading,
    shown_branch,
)
from ebbtide.integrations.turns import NOT_SPOKEN, THINKING, TOOL_USE, Turn, speech

# A mark for a person or a place stands for its name. The others are citations and widgets.
_NAME_MARK = re.compile(r'\ue200entity\ue202\["[^"]*",\s*"([^"]*)"[^\ue200\ue201]*\ue201')
_OTHER_MARKS = re.compile(
    r" ?(\ue200[^\ue200\ue201]*(\ue201|\Z)|【[\d:]+†[^【】]*】)|[\ue200-\ue204]"
)
# The user's words stand in a fence, after ChatGPT's own instructions on how to use them.
_FENCED = re.compile(r"```(.*)```", re.DOTALL)
_STANDING = {"user_profile": "about_user_message", "user_instructions": "about_model_message"}


def _read(chat: Mapping[str, Any], reading: Reading) -> Iterator[Conversation]:
    nodes, left_out = chat["mapping"], reading.left_out
    messages = {id: node["message"] for id, node in nodes.items() if node and node.get("message")}
    last = chat.get("current_node")
    if last not in nodes:
        by_time = sorted(messages, key=lambda id: messages[id].get("create_time") or 0)
        last = next(reversed(by_time), None)
    branch = shown_branch({id: (node or {}).get("parent") for id, node in nodes.items()}, last)
    shown = [id for id in branch if id in messages]
    left_out[EDITED_AWAY] += len(messages) - len(shown)
    times = [messages[id].get("create_time") for id in shown]
    began = at = reading.time(chat.get("create_time"), *times)
    turns = []
    for id, time in zip(shown, times, strict=True):
        message, at = messages[id], reading.time(time) or at
        if standing := dict(_standing_instructions(message, left_out)):
            for field, text in standing.items():
                turn = Turn(role="user", text=text, at=at)
                yield Conversation(thread=f"chatgpt-{field}", turns=[turn], is_standing=True)
        elif text := _spoken(message, left_out):
            turns.append(Turn(role=message["author"]["role"], text=text, at=at, id=id))
    thread = chat.get("conversation_id") or chat.get("id") or next(iter(nodes), "")
    yield Conversation(thread=str(thread), turns=turns, title=chat.get("title") or "", began=began)


def _standing_instructions(
    message: Mapping[str, Any], left_out: Counter[str]
) -> Iterator[tuple[str, str]]:
    bare = (message.get("metadata") or {}).get("user_context_message_data") or {}
    for field, bare_field in _STANDING.items():
        wrapped = (message.get("content") or {}).get(field) or ""
        fenced = _FENCED.search(wrapped)
        if text := speech(bare.get(bare_field) or (fenced[1] if fenced else wrapped), left_out):
            yield field, text


def _spoken(message: Mapping[str, Any], left_out: Counter[str]) -> str:
    role, content = message["author"]["role"], message.get("content") or {}
    is_hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
    if role == "tool" or (message.get("recipient") or "all") != "all":
        left_out[TOOL_USE] += 1
    elif content.get("content_type") in ("thoughts", "reasoning_recap"):
        left_out[THINKING] += 1
    elif role not in ("user", "assistant") or is_hidden or "parts" not in content:
        left_out[NOT_SPOKEN] += 1
    else:
        text = speech(content["parts"], left_out)
        return text if role == "user" else _OTHER_MARKS.sub("", _NAME_MARK.sub(r"\1", text)).strip()
    return ""


def _recognises(record: Mapping[str, Any]) -> bool:
    nodes = record.get("mapping")
    return isinstance(nodes, dict) and any(
        isinstance(node, dict) and "message" in node for node in nodes.values()
    )


EXPORT = Product("chatgpt", "a ChatGPT export", _recognises, _read)
