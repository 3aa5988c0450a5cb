"""Times as files spell them. Nothing is guessed: what can be read two ways is refused."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from ebbtide.errors import InvalidArgumentError

_NUMBER = re.compile(r"(\d+)(\.\d+)?")
# By how many digits a Unix time has from 2001 on: seconds, then milli-, micro- and nanoseconds.
_UNIX_UNITS = {9: 1, 10: 1, 13: 10**3, 16: 10**6, 19: 10**9}
_COMPACT_DATE_DIGITS = (8, 14)
_YEAR_FIRST = re.compile(r"\d{4}\D|\d{8}")
# dateutil reads GMT+2 as POSIX does, two hours west; everyone who writes it means east.
_ZONE_BEFORE_OFFSET = re.compile(r"(GMT|UTC)(?=[+-]\d)")


class UnclearTimeError(ValueError):
    """The file needs an option, where a plain ValueError is the fault of one row."""


def parse_zone(name: str) -> tzinfo:
    with suppress(ValueError):
        return datetime.strptime(name, "%z").tzinfo or UTC
    try:
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InvalidArgumentError(
            f"There is no time zone {name!r}. Give one such as UTC, Europe/Oslo or +05:30."
        ) from None


@dataclass(frozen=True)
class TimeReader:
    format: str | None = None
    # For times that name no zone. None is this machine's.
    zone: tzinfo | None = None

    def __post_init__(self) -> None:
        if self.format and not re.search(r"%[YyGcx]", self.format):
            raise InvalidArgumentError("--time-format needs a year, as in '%d/%m/%Y %H:%M'.")

    def read(self, text: str) -> datetime:
        try:
            moment = self._with_format(text, self.format) if self.format else _unaided(text)
            return moment.replace(tzinfo=moment.tzinfo or self.zone).astimezone(UTC)
        except OverflowError:
            raise ValueError("is not a time") from None

    @staticmethod
    def _with_format(text: str, format: str) -> datetime:
        with suppress(ValueError, re.error):
            return datetime.strptime(text, format)  # noqa: DTZ007
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        raise ValueError(f"does not fit --time-format {format!r}")


def _unaided(text: str) -> datetime:
    if (number := _NUMBER.fullmatch(text)) and len(number[1]) not in _COMPACT_DATE_DIGITS:
        if unit := _UNIX_UNITS.get(len(number[1])):
            return datetime.fromtimestamp(float(text) / unit, UTC)
        raise UnclearTimeError(
            "is a number, but no Unix time. If a spreadsheet wrote it, format the column as "
            "dates and save again; otherwise give --time-format, such as '%y%m%d'"
        )
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    return _spelled(_ZONE_BEFORE_OFFSET.sub("", text))


def _named_zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is None and name:
        raise UnclearTimeError(
            f"names its zone as {name}, which several zones use. Give --timezone, and "
            f"--time-format with {name} in it as it stands"
        )
    return None if offset is None else timezone(timedelta(seconds=offset))


def _spelled(text: str) -> datetime:
    from dateutil import parser

    def reading(fill: int = 1, *, dayfirst: bool = False, yearfirst: bool = False) -> datetime:
        # Whatever the text leaves out of the date is taken from `default`, and so shows.
        default = datetime(2000 + 4 * fill, fill, fill)  # noqa: DTZ001
        try:
            return parser.parse(
                text, default=default, dayfirst=dayfirst, yearfirst=yearfirst, tzinfos=_named_zone
            )
        except UnclearTimeError:
            raise
        except (ValueError, ArithmeticError):
            raise ValueError("is not a time. If it is, describe it with --time-format") from None

    moment = reading()
    if moment != reading(fill=3):
        raise ValueError("lacks a year, month or day")
    if not _YEAR_FIRST.match(text):
        for other in (reading(dayfirst=True), reading(yearfirst=True)):
            if other != moment:
                raise UnclearTimeError(
                    f"could be {moment:%d %B %Y} or {other:%d %B %Y}. Say which with "
                    "--time-format, such as '%d/%m/%Y' or '%m/%d/%Y %H:%M'"
                )
    return moment
