"""Reads a note as a template filled in with values: numbers, ids, addresses and paths."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ebbtide.reading.repeats import speaker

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
_LABEL = re.compile(r"[A-Z][a-z]+(?: [A-Z][a-z]+)?: ")
_STATE_VERB = re.compile(
    r"\b(?:(?:is|are)(?! (?:\w+ly |still |now )?\w+ing\b)|ha(?:s|ve)(?! (?:been|\w+ed)\b)"
    r"|belongs|contains|costs|expires|holds|hosts|listens|lives|means|needs|owes|owns|points"
    r"|prefers|requires|runs|serves|stores|uses|wants|works|must|should|will)\b|[=\u2192]>? "
)
_PRESENT = r"(?:'s)? (?:[a-z]+ly )?(?!fail|error|crash|exit|retr|return|time)"
_PRESENT_AFTER_VALUE = re.compile(
    rf"{_PRESENT}(?:[a-z]+[^su\W]s (?:(?:the|an?|to|from|in|on|at|with) |[A-Z$]|$)"
    r"|[a-z]+(?<!ed): $|is [a-z]+ing $)"
)
_PRESENT_AFTER_SUBJECT = re.compile(rf"{_PRESENT}[a-z]+[^su\W]s ")
# A noun and its number, or an id alone. After a past verb, as in "Deleted 12 files", it is a count.
_OPENS_WITH_A_SUBJECT = re.compile(
    r"(?:The )?(?:(?:[A-Za-z]+(?<![a-z]{2}ed) ){1,2}#?[\w-]+|[A-Z][\w-]*)"
)
_OPENS_WITH_A_NAME = re.compile(r"(?:The )?[A-Za-z]+ #?")
_OF_A_MOMENT = re.compile(r"\b(?:at|after|since|attempt|of) $|\($")


@dataclass(frozen=True, slots=True)
class Template:
    # The text around the values: one more piece than there are values.
    fixed: tuple[str, ...]
    values: tuple[str, ...]
    # It says how something is, rather than that something happened.
    is_standing: bool = False


def template(text: str) -> Template:
    """What a standing fact is about stays fixed: racks 14 and 15 being full are two facts."""
    text = " ".join(text.split())
    return Template((text,), ()) if len(text) > LONGEST_TEMPLATE else _template(text)


@lru_cache(maxsize=8192)
def _template(text: str) -> Template:
    spans = [
        found.span()
        for found in _CANDIDATE.finditer(text)
        if (found[1] or _HOLDS_A_VALUE.search(found[0])) and not text.startswith("=", found.end())
    ]
    verb_at = _state_verb_position(text, spans)
    fixed: list[str] = []
    values: list[str] = []
    position = 0
    for start, end in spans:
        is_subject = verb_at is not None and start < verb_at
        if is_subject and not _OF_A_MOMENT.search(text, start - len("attempt "), start):
            continue
        if values and text[position:start] == " ":
            # A list of values is one value, however long.
            values[-1] += text[position:end]
        else:
            fixed.append(text[position:start])
            values.append(text[start:end])
        position = end
    return Template((*fixed, text[position:]), tuple(values), verb_at is not None)


def severity_json(metadata_json: str) -> str:
    pairs = json.loads(metadata_json).items()
    grave = {key: value for key, value in pairs if key.casefold() in SEVERITY_KEYS}
    return json.dumps(grave, sort_keys=True)


def shape(text: str, subject: str, source: str, metadata_json: str) -> str | None:
    """Equal for the notes that one abstraction may stand for by their template alone."""
    found = template(text)
    if not found.values or not any(letter.isalpha() for letter in "".join(found.fixed)):
        return None
    parts = found.fixed, subject, speaker(text, source), severity_json(metadata_json)
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def _state_verb_position(text: str, spans: list[tuple[int, int]]) -> int | None:
    opening = label.end() if (label := _LABEL.match(text)) else 0
    if verb := _STATE_VERB.search(text, opening):
        # After a colon or semicolon it is a comment on the event that came before.
        return None if re.search("[:;] ", text[opening : verb.start()]) else verb.start()
    if not spans:
        return None
    # "Room 12 seats 40" or "Locker 4 code: 1234", with a verb that no list could hold.
    start, end = spans[0]
    following = spans[1][0] if len(spans) > 1 else len(text)
    has_name = _OPENS_WITH_A_NAME.fullmatch(text, opening, start)
    if has_name and _PRESENT_AFTER_VALUE.match(text, end, following):
        return end
    has_subject = _OPENS_WITH_A_SUBJECT.fullmatch(text, opening, end)
    return end if has_subject and _PRESENT_AFTER_SUBJECT.match(text, end, following) else None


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
