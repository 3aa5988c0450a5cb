"""A turn of another product's conversation, and how it is given to `remember_conversation`."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from ebbtide import limits
from ebbtide.reading.secrets import masked

# Why things are left out, worded to follow a count.
TOOL_USE = "tool calls and results"
THINKING = "passages of a model's thinking"
ATTACHMENTS = "images and other attachments"
NOT_SPOKEN = "system prompts and notices"

_SPEECH = ("text", "input_text", "output_text", "audio_transcription")
# Exports hold half an emoji where a message was cut short.
_LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True, kw_only=True)
class Turn:
    role: str
    text: str
    at: datetime | None = None
    name: str = ""
    # The product's own id, by which a copy in another conversation is known.
    id: str = ""


def speech(content: object, left_out: Counter[str]) -> str:
    """The words in a message's content, which is text or a list of parts."""
    if isinstance(content, str | None):
        return _LONE_SURROGATE.sub("\ufffd", content or "").strip()
    if isinstance(content, list):
        return "\n".join(filter(None, (speech(part, left_out) for part in content)))
    if not isinstance(content, dict):
        raise ValueError("its content is neither text nor a list of parts")
    kind = str(content.get("type") or content.get("content_type") or "text")
    if kind in _SPEECH:
        return speech(content.get("text"), left_out)
    left_out[TOOL_USE if "tool" in kind else THINKING if "thinking" in kind else ATTACHMENTS] += 1
    return ""


def as_messages(turn: Turn) -> tuple[list[dict[str, Any]], int]:
    """One message, or several if the turn is too long, and how many secrets were masked."""
    text, secrets = turn.text, 0
    if len(text.encode()) > limits.TEXT_BYTES:
        # The service would not know a key that was cut in two.
        text, secrets = masked(text)
    return [
        {
            "role": turn.role,
            "name": turn.name,
            "content": piece,
            "observed_at": turn.at and turn.at + timedelta(microseconds=number),
        }
        for number, piece in enumerate(_pieces(text.encode()))
    ], secrets


def _pieces(text: bytes) -> Iterator[str]:
    start, most = 0, limits.TEXT_BYTES
    while len(text) - start > most:
        ends = (text.rfind(gap, start + most // 2, start + most) for gap in (b"\n\n", b"\n", b" "))
        end = next((each for each in ends if each > 0), start + most)
        piece = text[start:end].decode(errors="ignore")
        yield piece
        start += len(piece.encode())
    yield text[start:].decode()
