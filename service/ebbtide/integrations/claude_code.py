"""Reads what the user and the assistant said in a Claude Code transcript, one line at a time."""

import re
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from ebbtide.integrations.turns import NOT_SPOKEN, Turn, speech

SUBAGENTS = "messages between agents"

_WRITTEN_BY_THE_PROGRAM = ("isMeta", "isCompactSummary", "isApiErrorMessage")
# Claude Code files commands, their output and its own notices as the user's messages.
_NOTICE = re.compile(
    r"\A(?:\s*(?:<((?:local-)?command-[\w-]+|bash-[\w-]+|ide_\w+|system-reminder|task-notification"
    r"|(?:teammate|agent)-message|[\w-]+-hook)\b.*?(?:</\1>|\Z)|\[Request interrupted[^]]*\]))+",
    re.DOTALL,
)
_NOTE_TO_REMEMBER = re.compile(r"</?user-memory-input>")


def is_entry(record: Mapping[str, Any]) -> bool:
    return "type" in record and not record.keys().isdisjoint(("sessionId", "leafUuid", "snapshot"))


def turn_in(entry: Mapping[str, Any], left_out: Counter[str]) -> Turn | None:
    """The turn on one parsed line, if it has one. The line's `sessionId` names its thread."""
    role, message = entry.get("type"), entry.get("message")
    if role == "attachment" and entry["attachment"].get("type") == "queued_command":
        # Typed while the assistant was at work.
        entry = {**entry, **entry["attachment"]}
        role, message = "user", {"content": entry.get("prompt")}
    if role not in ("user", "assistant") or not message:
        return None
    if entry.get("isSidechain"):
        left_out[SUBAGENTS] += 1
        return None
    if (
        any(map(entry.get, _WRITTEN_BY_THE_PROGRAM))
        or message.get("model") == "<synthetic>"
        or (entry.get("origin") or {}).get("kind", "human") != "human"
    ):
        left_out[NOT_SPOKEN] += 1
        return None
    content = message["content"]
    parts = [speech(each, left_out) for each in (content if type(content) is list else [content])]
    if role == "user":
        left_out[NOT_SPOKEN] += sum(bool(_NOTICE.match(each)) for each in parts)
        parts = [_NOTE_TO_REMEMBER.sub("", _NOTICE.sub("", each)).strip() for each in parts]
    if not (text := "\n".join(filter(None, parts))):
        return None
    at = datetime.fromisoformat(entry["timestamp"]).astimezone(UTC)
    return Turn(role=role, text=text, at=at, id=str(entry.get("uuid") or ""))
