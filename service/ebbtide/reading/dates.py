"""The days that a note or a question names, in English or as ISO dates. All are taken as UTC."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

from ebbtide.reading.claims import ClaimKind, Reading

DAY = timedelta(days=1)
# People tell of a thing in the days after it, and seldom more than a day ahead.
HALF_LIFE_AFTER = timedelta(days=4)
HALF_LIFE_BEFORE = timedelta(days=1)
# A note of the day itself leads one of the next morning.
JUST_OUTSIDE = 0.8
# How far back a date without a year may lie.
YEARS_BACK = 8
# A state that names a date without a year means the coming one, unless the last is this recent.
JUST_PAST = {"day": timedelta(days=30), "month": timedelta(days=180)}
# A longer note speaks of too much to have one date.
LONGEST_DATED = 1000

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)[0-9]{2})\b"
_DURING = r"(?:in|during|of|last|this|early|late|mid)[ -]"
# The most exact form first: what one reads, the later ones do not see.
_CALENDAR = [
    re.compile(rf"\b{pattern}")
    for pattern in (
        rf"{_YEAR}[-/](?P<month>[01][0-9])(?:[-/](?P<day>[0-3][0-9]))?(?![0-9])",
        rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        _DURING + _MONTH,
        _DURING + _YEAR,
    )
]
# Without its capital, and with a word after it, this is the verb: "this may fail".
_VERB_MAY = re.compile(r"\bmay(?= +(?!(?:of|the) [0-9])[^\W\d])")
_COUNTS = ("a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNT = rf"[0-9]{{1,3}}|{'|'.join(_COUNTS)}"
_UNIT = "day|week|month|year"
_WEEKDAY = "|".join(_WEEKDAYS)
_DAYS_AWAY = {
    "day before yesterday": -2,
    "day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "tomorrow": 1,
    **dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "this evening"), 0),
}
_STEPS = {"last": -1, "this": 0, "next": 1}
_RELATIVE = re.compile(
    rf"\b(?:(?P<day>{'|'.join(_DAYS_AWAY)})"
    rf"|(?P<which>last|this|next) (?P<unit>weekend|{_UNIT}|{_WEEKDAY})"
    rf"|(?P<past>{_COUNT}) (?P<ago>{_UNIT})s? ago"
    rf"|(?:in |(?=\w{{1,5}} \w{{3,6}} from (?:now|today)))(?P<coming>{_COUNT}) (?P<hence>{_UNIT})s?"
    r"(?: from (?:now|today))?)\b",
    re.IGNORECASE | re.ASCII,
)
_ON_A_WEEKDAY = re.compile(rf"\b(?:on|by) ({_WEEKDAY})\b", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True, slots=True, order=True)
class Span:
    start: datetime
    end: datetime

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


def spans_in(question: str, now: datetime) -> list[Span]:
    """A date without a year gives a span for each recent year, the latest first, then the next."""
    calendar = [span for readings in _calendar_dates(question, now) for span in readings]
    return relative_spans(question, now) + calendar


def relative_spans(text: str, now: datetime, *, has_happened: bool = False) -> list[Span]:
    """The days that words such as "tomorrow" mean when they are said at `now`."""
    spans = []
    for match in _RELATIVE.finditer(text):
        # "Built it in two days" says how long it took.
        with suppress(ValueError, OverflowError):
            spans += [] if has_happened and match["coming"] else [_relative_span(match, now)]
    return spans


def without_relative_dates(text: str) -> str:
    return _RELATIVE.sub(" ", text)


def without_dates(text: str) -> str:
    """In lower case."""
    text = without_relative_dates(_VERB_MAY.sub("might", text).lower())
    for pattern in _CALENDAR:
        text = pattern.sub(" ", text)
    return text


def date_spoken_of(reading: Reading, said_at: datetime) -> Span | None:
    """The latest of the most exact dates in a note's facts, or else in the rest of it."""
    if reading.kind is ClaimKind.LOG or len(reading.text) > LONGEST_DATED:
        return None
    spans = []
    for claim in reading.facts or reading.claims:
        text, has_happened = reading.words_of(claim), claim.kind is ClaimKind.EVENT
        spans += relative_spans(text, said_at, has_happened=has_happened)
        spans += (_likeliest(x, said_at, has_happened) for x in _calendar_dates(text, said_at))
        # In any other state, a weekday is a habit.
        if not spans and (has_happened or claim.is_task) and (day := _ON_A_WEEKDAY.search(text)):
            with suppress(ValueError, OverflowError):
                spans.append(_weekday(day[1].lower(), said_at, -1 if has_happened else 1))
    if not spans and reading.facts and reading.claims[0].kind is ClaimKind.TALK:
        asked = reading.words_of(reading.claims[0])
        spans = relative_spans(asked, said_at) if reading.kind is ClaimKind.EVENT else []
    return max(spans, key=lambda each: (each.start - each.end, each.start), default=None)


def closeness(spans: Sequence[Span], seconds: float) -> float:
    """1 for a time inside a span, falling towards 0 on both sides."""
    halvings = (
        max(
            (span.start.timestamp() - seconds) / HALF_LIFE_BEFORE.total_seconds(),
            (seconds - span.end.timestamp()) / HALF_LIFE_AFTER.total_seconds(),
            0,
        )
        for span in spans
    )
    least = min(halvings, default=float("inf"))
    return JUST_OUTSIDE * 0.5**least if least else 1.0


def _calendar_dates(text: str, now: datetime) -> Iterator[list[Span]]:
    """For each date, the spans that it could mean."""
    text = _VERB_MAY.sub("might", text).lower()
    for pattern in _CALENDAR:
        readings = (_calendar_spans(match.groupdict(), now) for match in pattern.finditer(text))
        yield from filter(None, readings)
        text = pattern.sub(" ", text)


def _calendar_spans(parts: dict[str, str | None], now: datetime) -> list[Span]:
    year, month, day = parts.get("year"), parts.get("month"), parts.get("day")
    length = relativedelta(days=1) if day else relativedelta(months=1 if month else 12)
    number = 1 if not month else int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
    spans = []
    for each in [int(year)] if year else range(now.year + 1, now.year - YEARS_BACK, -1):
        with suppress(ValueError, OverflowError):
            start = datetime(each, number, int(day or 1), tzinfo=UTC)
            spans.append(Span(start, start + length))
    return [x for x in spans if x.start <= now] + [x for x in spans if x.start > now][-1:]


def _likeliest(readings: Sequence[Span], said_at: datetime, has_happened: bool) -> Span:
    latest_past, coming = readings[0], readings[-1]
    recent = JUST_PAST["day" if coming.end - coming.start == DAY else "month"]
    return latest_past if has_happened or said_at - latest_past.end < recent else coming


def _relative_span(match: re.Match[str], now: datetime) -> Span:
    parts = {name: (each or "").lower() for name, each in match.groupdict().items()}
    if parts["day"]:
        return _units_away("day", _DAYS_AWAY[parts["day"]], now)
    if count := parts["past"] or parts["coming"]:
        number = int(count) if count.isdigit() else _COUNTS.index(count) + 1
        return _units_away(parts["ago"] or parts["hence"], -number if parts["ago"] else number, now)
    unit, step = parts["unit"], _STEPS[parts["which"]]
    if unit == "weekend":
        week = _units_away("week", step, now)
        return Span(week.end - 2 * DAY, week.end)
    if unit not in _WEEKDAYS:
        return _units_away(unit, step, now)
    if step < 0:
        return _weekday(unit, now - DAY, -1)
    # "Next Tuesday" is the Tuesday of next week.
    return _weekday(unit, _units_away("week", 1, now).start if step else now, 1)


def _weekday(name: str, start: datetime, direction: int) -> Span:
    """The first such day from `start` on, forwards or backwards."""
    days = direction * (_WEEKDAYS.index(name) - start.weekday()) % 7
    return _units_away("day", direction * days, start)


def _units_away(unit: str, count: int, now: datetime) -> Span:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    current, length = {
        "day": (today, relativedelta(days=1)),
        "week": (today - today.weekday() * DAY, relativedelta(weeks=1)),
        "month": (today.replace(day=1), relativedelta(months=1)),
        "year": (today.replace(month=1, day=1), relativedelta(years=1)),
    }[unit]
    start = current + length * count
    return Span(start, start + length)
