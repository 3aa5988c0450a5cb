"""Whether two notes can be about the same thing at all, given who said each, where and when."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from ebbtide.reading.claims import ClaimKind, Reading
from ebbtide.reading.dates import relative_spans, spans_in
from ebbtide.reading.details import differ_only_in_figures
from ebbtide.reading.repeats import speaker
from ebbtide.reading.wording import opens_by_pointing

# Under a day, since a habit does not keep to the minute.
ONE_OCCASION = timedelta(hours=18)
LINES_OF_A_LOG = 3


@dataclass(frozen=True, slots=True)
class Statement:
    """A note with the circumstances in which it was made."""

    reading: Reading
    source: str
    thread: str
    at: datetime
    # Its source is a document, whose "we" may be anyone who reads it.
    is_piece: bool = False


def is_assistant(source: str) -> bool:
    return source.casefold() == "assistant"


def _have_different_speakers(one: Statement, other: Statement) -> bool:
    speakers = [speaker(each.reading.text, each.source) for each in (one, other)]
    is_personal = None not in speakers or one.reading.lacks_subject or other.reading.lacks_subject
    return is_personal and one.source != other.source and not (one.is_piece or other.is_piece)


def share_a_scope(one: Statement, other: Statement) -> bool:
    """ "I" is another person in another's mouth, and "she" in another conversation."""
    in_two_threads = one.thread and other.thread and one.thread != other.thread
    both_point = all(opens_by_pointing(each.reading.text) for each in (one, other))
    return not (_have_different_speakers(one, other) or (in_two_threads and both_point))


def is_part_of_a_log(note: Reading, neighbours: Iterable[Reading]) -> bool:
    """A line that could be a statement or a program's message is known by its company."""
    lines = (
        each.kind is ClaimKind.LOG or differ_only_in_figures(note.text, each.text)
        for each in neighbours
    )
    return note.may_be_log and sum(lines) >= LINES_OF_A_LOG


def may_overrule(earlier: Statement, later: Statement) -> bool:
    """An assistant's words never count against anyone else's."""
    return is_assistant(earlier.source) or not is_assistant(later.source)


def mean_other_days(text: str, said_at: datetime, other_text: str, other_at: datetime) -> bool:
    """ "Tomorrow" is another day when it is said on another day."""
    first = relative_spans(text, said_at)
    second = relative_spans(other_text, other_at) if first else []
    return bool(second) and not any(one.overlaps(other) for one in first[:8] for other in second)


def are_one_occasion(one: Statement, other: Statement) -> bool:
    """Like events on two days are two events, unless both notes name the same day."""
    if mean_other_days(one.reading.text, one.at, other.reading.text, other.at):
        return False
    if ClaimKind.EVENT not in (one.reading.kind, other.reading.kind):
        return True
    first, second = ({*spans_in(x.reading.text, x.at)} for x in (one, other))
    if first and second:
        return bool(first & second)
    return one.reading.kind is not other.reading.kind or abs(one.at - other.at) <= ONE_OCCASION
