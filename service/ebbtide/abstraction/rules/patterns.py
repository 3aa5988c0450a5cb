"""Finds when a thing tends to happen, and beside what, if chance is a poor explanation.

Notes come in bursts, so the tests count stretches of time and never notes: a thousand lines on one
Tuesday are one busy day. Times are seconds since the epoch, and days are UTC days.
"""

import calendar
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ebbtide.reading.wording import topic_words
from ebbtide_graph.words import stem, words

# The chance of a false claim that each family of tests may have, over all that it tries.
SIGNIFICANCE = 0.01
LEAST_DAYS = 4
LEAST_SHARE = 0.5
# Notes must fall in the marked stretches this many times as often as even spacing would put them.
LEAST_LIFT = 2.0
# A stretch is busy if it has this many notes. Each is tried.
BUSY_FROM = (1, 2, 4)

DAY = 86400
WATCH = 4 * 3600
_WATCHES_A_DAY = DAY // WATCH
# The epoch began on a Thursday.
_FIRST_WEEKDAY = calendar.THURSDAY
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_PARTS_OF_THE_WEEK = {
    **{f"on {name}s": (number,) for number, name in enumerate(_WEEKDAYS)},
    "at weekends": (calendar.SATURDAY, calendar.SUNDAY),
}
_CALENDAR_STEMS = frozenset(stem(name.casefold()) for name in (*_WEEKDAYS, "today", "morning"))
LONGEST_TOPIC = 4


@dataclass(frozen=True, slots=True)
class Rhythm:
    # Such as "on Tuesdays".
    when: str
    share: float


@dataclass(frozen=True, slots=True)
class Companion:
    topic: str
    # "on the same day as" or "within hours of".
    nearness: str
    share: float
    # The memories whose notes bring the topic up.
    memory_ids: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Remark:
    """Something else that was observed."""

    memory_id: str
    text: str
    at: int


def could_have_a_pattern(times: Collection[int]) -> bool:
    return len({each // DAY for each in times}) >= LEAST_DAYS


def weekly_rhythm(times: Sequence[int]) -> Rhythm | None:
    if not could_have_a_pattern(times):
        return None
    days = Counter(each // DAY for each in times)
    first, length = min(days), max(days) - min(days) + 1
    for when, weekdays in _PARTS_OF_THE_WEEK.items():
        offsets = [(each - _FIRST_WEEKDAY - first) % 7 for each in weekdays]
        marked = sum(len(range(offset, length, 7)) for offset in offsets)
        inside = [count for day, count in days.items() if (day - first) % 7 in offsets]
        if _chance(days, inside, marked, length) * len(_PARTS_OF_THE_WEEK) <= SIGNIFICANCE:
            return Rhythm(when, sum(inside) / len(times))
    return None


def daily_rhythm(times: Sequence[int]) -> Rhythm | None:
    if not could_have_a_pattern(times):
        return None
    watches = Counter(each // WATCH for each in times)
    days = len({each // DAY for each in times})
    for watch in range(_WATCHES_A_DAY):
        inside = [count for each, count in watches.items() if each % _WATCHES_A_DAY == watch]
        if _chance(watches, inside, days, days * _WATCHES_A_DAY) * _WATCHES_A_DAY <= SIGNIFICANCE:
            hour = watch * WATCH // 3600
            when = f"between {hour:02}:00 and {hour + WATCH // 3600:02}:00 UTC"
            return Rhythm(when, sum(inside) / len(times))
    return None


def companion(
    times: Sequence[int], own_texts: Collection[str], remarks: Sequence[Remark]
) -> Companion | None:
    """The topic that best keeps these times company. `remarks` is all else from the same span."""
    if not could_have_a_pattern(times):
        return None
    own = Counter(each for text in own_texts for each in _topics(text))
    about: defaultdict[str, list[Remark]] = defaultdict(list)
    for remark in remarks:
        for topic in _topics(remark.text):
            if own[topic] < len(own_texts) / 4:
                about[topic].append(remark)
    for stretch, nearness in ((DAY, "on the same day as"), (WATCH, "within hours of")):
        ours = Counter(each // stretch for each in times)
        length = _stretches_in_play(ours, {each.at // stretch for each in remarks}, stretch)
        span = range(min(ours), max(ours) + 1)
        tried = []
        for topic, holders in about.items():
            marked = {each.at // stretch for each in holders if each.at // stretch in span}
            if len(marked) >= LEAST_DAYS:
                inside = [ours[each] for each in marked if each in ours]
                tried.append((_chance(ours, inside, len(marked), length), topic, sum(inside)))
        if tried and 2 * len(tried) * min(tried)[0] <= SIGNIFICANCE:
            _, topic, count = min(tried)
            ids = tuple(dict.fromkeys(each.memory_id for each in about[topic]))
            name = _phrase(topic, [each.text for each in about[topic]])
            return Companion(name, nearness, count / len(times), ids)
    return None


def _stretches_in_play(ours: Counter[int], others: set[int], stretch: int) -> int:
    """Whatever is written on working days goes together, so idle time counts only if it must."""
    first, last = min(ours), max(ours)
    without_us = sum(first <= each <= last and each not in ours for each in others)
    if without_us >= len(ours) / 2 or stretch < DAY:
        return len(ours) + without_us
    return last - first + 1


def _chance(counts: Counter[int], inside: Sequence[int], marked: int, length: int) -> float:
    """That busy stretches, out of `length`, are so often `marked`, by Fisher's exact test."""
    share = sum(inside) / counts.total()
    if share < max(LEAST_SHARE, LEAST_LIFT * marked / length) or len(inside) < LEAST_DAYS:
        return 1.0
    chances = []
    for least in BUSY_FROM:
        busy = sum(count >= least for count in counts.values())
        met = sum(count >= least for count in inside)
        ways = sum(
            math.comb(marked, each) * math.comb(length - marked, busy - each)
            for each in range(met, min(busy, marked) + 1)
        )
        chances.append(ways / math.comb(length, busy))
    return min(chances) * len(BUSY_FROM)


@lru_cache(maxsize=8192)
def _topics(text: str) -> frozenset[str]:
    found = topic_words(text) - _CALENDAR_STEMS
    return frozenset(each for each in found if each.isalpha() and len(each) > 2)


def _phrase(topic: str, texts: Sequence[str]) -> str:
    """The longest run of topic words around `topic` that most of the texts have."""
    runs: Counter[tuple[str, ...]] = Counter()
    for text in texts[:50]:
        found = words(text)
        is_topic = [stem(word) in _topics(text) for word in found]
        runs.update(
            {
                tuple(found[start:end])
                for at, word in enumerate(found)
                if stem(word) == topic
                for start in range(max(0, at - LONGEST_TOPIC + 1), at + 1)
                for end in range(at + 1, min(len(found), start + LONGEST_TOPIC) + 1)
                if all(is_topic[start:end])
            }
        )
    most = max(runs.values())
    usual = [run for run, count in runs.items() if count >= 0.6 * most]
    longest = max(sorted(usual), key=len)
    return " ".join(longest)
