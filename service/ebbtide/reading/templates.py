"""Reads a note as a template filled in with values: numbers, ids, addresses and paths."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from ebbtide.reading.repeats import speaker
from ebbtide.reading.wording import FUNCTION_WORDS
from ebbtide_graph.words import words

LONGEST_TEMPLATE = 1500
# Notes that differ under one of these metadata keys are different kinds of event.
SEVERITY_KEYS = frozenset(
    {"alert", "level", "levelname", "log_level", "loglevel", "priority", "sev", "severity"}
)

_PATH = r"(?<![\w/<])(?:[a-z]+://|[.~]{0,2}/)[^\s,;()\[\]]*[^\s,;:.()\[\]]"
_PART = r"[A-Za-z0-9_]+"
_JOINT = r"(?:[-.@]|(?<=[0-9A-F]):(?=[0-9A-F])|(?<=\d),(?=\d{3}\b))"
_TOKEN = rf"(?:(?<![\w-])-(?=\d))?{_PART}(?:{_JOINT}{_PART})*"
_DATE_WORDS = r"\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)(?= +\d)"  # noqa: E501
_CANDIDATE = re.compile(rf"({_PATH}|{_DATE_WORDS})|{_TOKEN}")
_HOLDS_A_VALUE = re.compile(r"\d|@|^[a-f]{8,}$")

_WORD = re.compile(r"[A-Za-z]+(?:[-_][A-Za-z]+)*")


@dataclass(frozen=True, slots=True)
class Template:
    # The text around the values: one more piece than there are values.
    fixed: tuple[str, ...]
    values: tuple[str, ...]


def template(text: str) -> Template:
    text = " ".join(text.split())
    return Template((text,), ()) if len(text) > LONGEST_TEMPLATE else _template(text)


@lru_cache(maxsize=8192)
def _template(text: str) -> Template:
    spans = [
        found.span()
        for found in _CANDIDATE.finditer(text)
        if (found[1] or _HOLDS_A_VALUE.search(found[0])) and not text.startswith("=", found.end())
    ]
    fixed: list[str] = []
    values: list[str] = []
    position = 0
    for start, end in spans:
        if values and text[position:start] == " ":
            # A list of values is one value, however long.
            values[-1] += text[position:end]
        else:
            fixed.append(text[position:start])
            values.append(text[start:end])
        position = end
    return Template((*fixed, text[position:]), tuple(values))


def severity_json(metadata_json: str) -> str:
    pairs = json.loads(metadata_json).items()
    grave = {key: value for key, value in pairs if key.casefold() in SEVERITY_KEYS}
    return json.dumps(grave, sort_keys=True)


def as_a_state(found: Template) -> Template:
    """Only a closing figure may vary, as in "web-3 is at 81%". Others may say what it is about."""
    if not found.values:
        return found
    *named, last = found.values
    before, after = found.fixed[-2:]
    opening = "".join(chain(*zip(found.fixed, named, strict=False), before))
    # After a noun, as in "rack 14", it is a name.
    follows_a_label = not before.rstrip()[-1:].isalpha()
    is_an_amount = last[0].isdigit() and FUNCTION_WORDS.issuperset(words(before)[-1:])
    if (follows_a_label or is_an_amount) and len(words(after)) <= 1 <= len(words(before)):
        return Template((opening, after), (last,))
    return Template((opening + last + after,), ())


def shape(
    text: str, subject: str, source: str, metadata_json: str, *, is_a_state: bool = False
) -> str | None:
    """Equal for the notes that one abstraction may stand for by their template alone."""
    found = as_a_state(template(text)) if is_a_state else template(text)
    if not found.values or not any(letter.isalpha() for letter in "".join(found.fixed)):
        return None
    parts = found.fixed, subject, speaker(text, source), severity_json(metadata_json)
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def frames(found: Template) -> dict[tuple[str, ...], str]:
    """Each word of a template, by what would stay fixed if that word were one more value."""
    if sum(map(len, found.fixed)) > LONGEST_TEMPLATE:
        return {}
    return {
        (*found.fixed[:at], piece[: word.start()], piece[word.end() :], *found.fixed[at + 1 :]): (
            word[0]
        )
        for at, piece in enumerate(found.fixed)
        for word in _WORD.finditer(piece)
    }


def with_one_word_varying(templates: Sequence[Template]) -> list[Template] | None:
    """The same notes as one template, if they differ in just one word, such as a service's name."""
    kinds = {each.fixed: each for each in templates}
    if len(kinds) < 2:
        return None
    words = {fixed: frames(each) for fixed, each in kinds.items()}
    frame = min(set.intersection(*map(set, words.values())), default=None)
    if frame is None:
        return None

    def widened(found: Template) -> Template:
        at = next(at for at, piece in enumerate(found.fixed) if piece != frame[at])
        values = (*found.values[:at], words[found.fixed][frame], *found.values[at:])
        return Template(frame, values)

    return [widened(each) for each in templates]
