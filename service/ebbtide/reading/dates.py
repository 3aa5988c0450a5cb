"""The days that a question names, in English or as ISO dates. All are taken as UTC."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

DAY = timedelta(days=1)
# People tell of a thing in the days after it, and seldom more than a day ahead.
HALF_LIFE_AFTER = timedelta(days=4)
HALF_LIFE_BEFORE = timedelta(days=1)
# How far back a date without a year may lie.
YEARS_BACK = 8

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
_UNIT = r"(?P<unit>day|week|month|year)"
_RELATIVE = re.compile(
    rf"\b(?:(?P<day>today|yesterday)|last (?P<weekday>{'|'.join(_WEEKDAYS)})"
    rf"|(?P<which>this|last) {_UNIT}"
    rf"|(?P<count>[0-9]{{1,3}}|{'|'.join(_COUNTS)}) (?P<units>day|week|month|year)s? ago)\b"
)


@dataclass(frozen=True, slots=True)
class Span:
    start: datetime
    end: datetime


def spans_in(question: str, now: datetime) -> list[Span]:
    """A date without a year gives one span for each recent year, the latest first."""
    text = _VERB_MAY.sub("might", question).lower()
    spans: list[Span] = []
    for pattern in _CALENDAR:
        for match in pattern.finditer(text):
            spans += _calendar_spans(match.groupdict(), now)
        text = pattern.sub(" ", text)
    for match in _RELATIVE.finditer(text):
        with suppress(ValueError, OverflowError):
            spans.append(_relative_span(match, now))
    return spans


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
    return float(0.5 ** min(halvings, default=float("inf")))


def _calendar_spans(parts: dict[str, str | None], now: datetime) -> Iterator[Span]:
    year, month, day = parts.get("year"), parts.get("month"), parts.get("day")
    length = relativedelta(days=1) if day else relativedelta(months=1 if month else 12)
    number = 1 if not month else int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
    for each in [int(year)] if year else range(now.year, now.year - YEARS_BACK, -1):
        with suppress(ValueError):
            start = datetime(each, number, int(day or 1), tzinfo=UTC)
            if year or start <= now:
                yield Span(start, start + length)


def _relative_span(match: re.Match[str], now: datetime) -> Span:
    if match["day"]:
        return _units_ago("day", int(match["day"] == "yesterday"), now)
    if match["weekday"]:
        return _units_ago("day", (now.weekday() - _WEEKDAYS.index(match["weekday"])) % 7 or 7, now)
    if match["which"]:
        return _units_ago(match["unit"], int(match["which"] == "last"), now)
    count = match["count"]
    number = int(count) if count.isdigit() else _COUNTS.index(count) + 1
    return _units_ago(match["units"], number, now)


def _units_ago(unit: str, count: int, now: datetime) -> Span:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    current, length = {
        "day": (today, relativedelta(days=1)),
        "week": (today - today.weekday() * DAY, relativedelta(weeks=1)),
        "month": (today.replace(day=1), relativedelta(months=1)),
        "year": (today.replace(month=1, day=1), relativedelta(years=1)),
    }[unit]
    start = current - length * count
    return Span(start, start + length)
