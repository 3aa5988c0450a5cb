"""Messages as OpenAI's chat API takes them: in a list, under `messages`, or one on each line."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from ebbtide.cli.importing.json_rows import Record
from ebbtide.cli.importing.products.product import Conversation, Product, Reading
from ebbtide.cli.importing.source import BadRow
from ebbtide.integrations.turns import NOT_SPOKEN, TOOL_USE, Turn, speech

_UNSPOKEN_ROLES = {
    "system": NOT_SPOKEN,
    "developer": NOT_SPOKEN,
    "tool": TOOL_USE,
    "function": TOOL_USE,
}
_TIMES = ("observed_at", "timestamp", "created_at")


def _is_message(value: object) -> bool:
    return isinstance(value, dict) and "role" in value


def _recognises(record: Mapping[str, Any]) -> bool:
    if isinstance(messages := record.get("messages"), list):
        return any(map(_is_message, messages))
    return _is_message(record) and "content" in record


def conversations_in(records: Iterable[Record | BadRow]) -> Iterator[Record | BadRow]:
    """Gives each conversation as one record, which is the list of its messages."""
    bad: list[BadRow] = []

    def readable() -> Iterator[Record]:
        for each in records:
            if isinstance(each, BadRow):
                bad.append(each)
            elif isinstance(each.value, dict) and "messages" in each.value:
                yield Record(each.line, each.value["messages"], each.array)
            else:
                yield each

    for array, group in groupby(readable(), lambda x: None if type(x.value) is list else x.array):
        found = list(group)
        yield from found if array is None else [Record(found[0].line, [x.value for x in found])]
    yield from bad


def _read(messages: list[Any], reading: Reading) -> Iterator[Conversation]:
    messages, left_out = list(filter(None, messages)), reading.left_out
    at = reading.time(*(each.get(name) for each in messages for name in _TIMES))
    turns = []
    for message in messages:
        at = reading.time(*map(message.get, _TIMES)) or at
        left_out[TOOL_USE] += len(message.get("tool_calls") or ())
        # Items such as `function_call` have a type in place of a role.
        role = "tool" if "role" not in message and "type" in message else message["role"].lower()
        if role in _UNSPOKEN_ROLES:
            left_out[_UNSPOKEN_ROLES[role]] += 1
        elif text := speech(message.get("content"), left_out):
            turns.append(Turn(role=role, text=text, at=at, name=message.get("name") or ""))
    if turns:
        # It has no id. Its opening stays the same as it grows, whatever its file is called.
        opening = f"{turns[0].at} {turns[0].name} {turns[0].text}".encode()
        yield Conversation(thread=f"chat-{hashlib.sha256(opening).hexdigest()[:16]}", turns=turns)


MESSAGES = Product("openai", "OpenAI messages", _recognises, _read, conversations_in)
