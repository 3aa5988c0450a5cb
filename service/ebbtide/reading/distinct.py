"""Look-alike notes that cannot repeat or replace each other, told apart without a model."""

import re
from datetime import timedelta

from ebbtide.reading.details import WITH_DIGITS, differ_only_in_figures, name_different_things
from ebbtide.reading.wording import sentences, tells_of_change

_MACHINE_VALUE = re.compile(
    r"\d{1,3}(?:\.\d{1,3}){3}|0x[0-9a-f]+|\b(?=[a-f]*\d)[0-9a-f]{8,}\b|[a-z][_.-]+\d{4,}|\w=\d",
    re.I,
)
_LOG_OPENING = re.compile(
    r"^\W?(\d{4}[-/.]\d\d[-/.]\d\d[T -]\d\d[:.]|\d\d:\d\d:\d\d)"
    r"|^.{0,60}\b(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b"
)
# What no one writing a sentence would put: a dotted leader, a hex word, a numbered file, a
# program's name before a message about a path, an exception's class, or a dump of variables.
_PRINTED = re.compile(
    r"\.{4}|[a-z]\.{1,3}\d+$|\b0x[0-9a-f]{4}|^[a-z]+: \w.* \S*/\w+/"
    r"|\w(Exception|Error):|^\w+ \w+ .*\w ?= ?\w.*\w ?="
)
_FAULT = re.compile(r"\b(errors?|exceptions?|interrupts?|panic|fault|failed|terminated)\b", re.I)
_STATE = re.compile(
    r"\b(is|are|am|was|were|has|have|now|uses|runs|lives|points|listens|moved|changed|set)\b|'[sv]",
    re.IGNORECASE,
)
_HAPPENED = re.compile(
    r"\b([a-z]{2,}[^e\W]ed|freed|spent|paid|bought|sold|took|ran|sent|ate|wrote|built|lost|got"
    r"|found|made|went|threw|came|hit|saw)\b",
    re.IGNORECASE,
)
_YEAR = re.compile(r"\b(in|of) [12]\d{3}\b")
_NEW_LEVEL = re.compile(r"\b(to|at|for) \W?\d")
_OUTLAY = re.compile(
    r"\b(spent|paid|bought|purchased|ordered|grabbed|picked up|tipped|donated|walked|ran|cycled"
    r"|swam|drove|ate|drank|slept)\b",
    re.IGNORECASE,
)
_MONEY = re.compile(r"[$£€¥₹]\s?\d|\d (dollars|pounds|euros|bucks)\b")
# "A £3 pastry" is one more of its kind, unless it is something that one has.
_PRICED_THING = re.compile(
    r"(?<!\bis )(?<!\bhas )(?<!\bhave )\ban? [$£€¥₹]\d[\d,.]* (?!budget|cap\b|target)[a-z]"
)
_OCCASION = re.compile(
    r"\b(just|earlier|today|tonight|yesterday|last night|this (morning|afternoon|evening))\b",
    re.IGNORECASE,
)
_STANDING = re.compile(
    r"\b(so far|in total|altogether|a month|a year|per|balance|price|rent|salary|fee|limit)\b",
    re.IGNORECASE,
)
_AMENDS = re.compile(
    r"\b(correction|make that|I meant?|mistake|misread|wrong|typo|scratch that|turns out)\b"
    r"|\bnot \W?\d",
    re.IGNORECASE,
)
# Under a day, since a habit does not keep to the minute.
ONE_OCCASION = timedelta(hours=18)
# Some of the patterns take quadratic time, so only the two ends of a longer note are read.
LONGEST_READ = 1000


def are_separate(earlier: str, later: str) -> bool:
    earlier, later = _ends(earlier), _ends(later)
    return are_separate_events(earlier, later) or _have_own_subjects(earlier, later)


def are_separate_events(earlier: str, later: str) -> bool:
    """Log lines, or reports of something that happened, each with figures of its own."""
    earlier, later = _ends(earlier), _ends(later)
    for one, other in ((earlier, later), (later, earlier)):
        program = one.partition(": ")[0]
        same_program = program.isalpha() and program.islower() and other.startswith(f"{program}: ")
        if _is_printed(one) and (not _is_statement(other) or other[0].isdigit() or same_program):
            return True
    if _figures(earlier) == _figures(later):
        return False
    if _is_log_line(earlier) and _is_log_line(later):
        return True
    if _AMENDS.search(later):
        return False
    if _is_tally_entry(earlier) and _is_tally_entry(later):
        return True
    return (
        differ_only_in_figures(earlier, later)
        and bool(_HAPPENED.search(earlier))
        and not any(pattern.search(earlier) for pattern in (_STATE, _NEW_LEVEL, _YEAR))
    )


def are_separate_occasions(one: str, other: str, apart: timedelta) -> bool:
    """What is bought "today" on two days is two purchases, even at one price."""
    one, other = _ends(one), _ends(other)
    return (
        abs(apart) > ONE_OCCASION
        and all(map(_is_tally_entry, (one, other)))
        and any(map(_OCCASION.search, (one, other)))
    )


def _ends(text: str) -> str:
    half = LONGEST_READ // 2
    return text if len(text) <= LONGEST_READ else text[:half] + text[-half:]


def _figures(text: str) -> list[str]:
    return sorted(found.strip(".,;!?") for found in WITH_DIGITS.findall(text))


def _is_tally_entry(text: str) -> bool:
    """One purchase or outing with its amount, of the sort that happens again and again."""
    return any(
        not _STANDING.search(sentence)
        and (
            any(each.search(sentence) for each in (_OUTLAY, _OCCASION, _PRICED_THING))
            if _MONEY.search(sentence)
            else _OUTLAY.search(sentence) and _OCCASION.search(sentence)
        )
        for sentence in sentences(text)
        if WITH_DIGITS.search(sentence)
    )


def _is_printed(text: str) -> bool:
    """A program's message. Another wording of one is another kind of event, never a correction."""
    is_terse_fault = not text[0].isupper() and _FAULT.search(text)
    return bool(is_terse_fault or _PRINTED.search(text)) and not _is_statement(text)


def _is_statement(text: str) -> bool:
    # A verb that opens the text has no subject.
    return text.endswith((".", "?")) or tells_of_change(text) or bool(_STATE.search(text, 1))


def _is_log_line(text: str) -> bool:
    machine_values = len(_MACHINE_VALUE.findall(text))
    if _LOG_OPENING.search(text) or machine_values >= 2:
        return True
    return machine_values == 1 and len(text.split()) > 3 and not _STATE.search(text)


def _have_own_subjects(earlier: str, later: str) -> bool:
    """ "The mayor of A is X" says nothing against "The mayor of B is Y"."""
    one, other = (note.partition(" is ") for note in (earlier, later))
    return (
        len(sentences(earlier)) == len(sentences(later)) == 1
        and not tells_of_change(later)
        and name_different_things(one[0], other[0], within=(earlier, later))
        and name_different_things(f"is {one[2]}", f"is {other[2]}", within=(earlier, later))
    )
