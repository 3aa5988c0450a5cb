"""Words an abstraction from its sources. Every word of the statement is one of theirs."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from os.path import commonprefix

from ebbtide.abstraction.rules.patterns import Companion, Rhythm
from ebbtide.reading.templates import Template, template, with_one_word_varying
from ebbtide.reading.wording import topic_words

MOST_LISTED = 8
LONGEST_LIST = 120
LONGEST_EXAMPLE = 60
MOST_WORDINGS = 4

# What each doubling of support adds to an abstraction's importance, and to its stability.
IMPORTANCE_GAIN = 0.03
MOST_IMPORTANCE_GAIN = 0.2
STABILITY_GAIN = 2.0

_LAST_WORD = re.compile(r"(?<![^\W_])[^\W_]+$")
_NUMBER = re.compile(r"(\D*?)(-?\d{1,3}(?:,\d{3})+|-?(?:0|[1-9]\d{0,8})(?:\.\d+)?)([a-zA-Z]{0,3})")


@dataclass(frozen=True, slots=True, kw_only=True)
class Statement:
    # What the sources share, with what varies in angle brackets.
    text: str
    # The same without the values, to search by.
    gist: str
    # The text of the most typical source.
    example: str
    is_a_series: bool


def statement(texts: Sequence[str], *, is_complete: bool) -> Statement:
    """`texts` is oldest first, and only a sample of the sources unless `is_complete`."""
    templates = [template(text) for text in texts]
    templates = with_one_word_varying(templates) or templates
    kinds: dict[tuple[str, ...], list[int]] = {}
    for at, each in enumerate(templates):
        kinds.setdefault(each.fixed, []).append(at)
    chosen = _representative({texts[each[0]]: len(each) for each in kinds.values()})
    groups = {texts[each[0]]: [templates[at] for at in each] for each in kinds.values()}
    lead, *others = (_sentence(_filled(groups[each], is_complete)) for each in chosen)
    if others:
        unquoted = len(groups) - len(chosen)
        lead += " Also put as " + ", ".join(f"“{each}”" for each in others)
        lead += f" and in {unquoted} more {'way' if unquoted == 1 else 'ways'}." if unquoted else ""
    gist = _filled(groups[chosen[0]], is_complete, varying="…")
    # With one value varying, it may be a setting or a version, and then the last one matters.
    is_a_series = len(groups) == 1 < len(texts) and gist.count("…") == 1
    return Statement(text=lead, gist=gist, example=chosen[0], is_a_series=is_a_series)


def summary(
    said: Statement,
    *,
    support: int,
    first: datetime,
    last: datetime,
    latest_text: str | None,
    is_complete: bool,
    rhythms: Sequence[Rhythm],
    companion: Companion | None,
) -> str:
    def measured(share: float) -> str:
        return f" ({share:.0%})" if is_complete else ""

    span = (
        f"on {_date(first)}"
        if first.date() == last.date()
        else f"from {_date(first)} to {_date(last)}"
    )
    clauses = [f"Seen {'' if is_complete else 'at least '}{support:,} times {span}"]
    clauses += [f"mostly {each.when}{measured(each.share)}" for each in rhythms]
    if companion:
        clauses.append(
            f"often {companion.nearness} notes about “{companion.topic}”{measured(companion.share)}"
        )
    latest = f" Latest: “{latest_text}”" if said.is_a_series and latest_text else ""
    return f"{said.text} {', '.join(clauses)}.{latest}"


def importance(highest_among_sources: float, support: int) -> float:
    gain = min(MOST_IMPORTANCE_GAIN, IMPORTANCE_GAIN * math.log2(support))
    return min(1.0, highest_among_sources + gain)


def stability(of_one_note: float, support: int) -> float:
    return of_one_note * (1 + STABILITY_GAIN * math.log2(support))


def _representative(counts: dict[str, int]) -> list[str]:
    """The most typical wording, then those that add most to what has been quoted."""
    topics = {
        text: {word for word in topic_words(text) if word.isalpha()} for text in sorted(counts)
    }
    weights: Counter[str] = Counter()
    for text, own in topics.items():
        weights.update(dict.fromkeys(own, counts[text]))

    def typicality(text: str) -> float:
        return sum(weights[word] for word in topics[text]) / (len(topics[text]) + 2)

    chosen: list[str] = []
    while topics and len(chosen) < MOST_WORDINGS:
        chosen.append(max(topics, key=typicality))
        for word in topics.pop(chosen[-1]):
            weights[word] = 0
    return chosen


def _filled(group: Sequence[Template], is_complete: bool, varying: str | None = None) -> str:
    pieces = [group[0].fixed[0]]
    columns = zip(*(each.values for each in group), strict=True)
    for values, following in zip(columns, group[0].fixed[1:], strict=True):
        if len(set(values)) > 1:
            pieces.append(varying or _variation(values, is_complete))
        else:
            pieces.append(values[0] if is_complete or varying else f"<mostly {values[0]}>")
        pieces.append(following)
    return "".join(pieces)


def _variation(values: Sequence[str], is_complete: bool) -> str:
    distinct = [value for value, _ in Counter(values).most_common()]
    numbers = [found for value in distinct if (found := _NUMBER.fullmatch(value))]
    is_numeric = len(numbers) == len(distinct) and len({each.group(1, 3) for each in numbers}) == 1
    if is_numeric:
        numbers.sort(key=lambda each: float(each[2].replace(",", "")))
        distinct = [each[0] for each in numbers]
    hedge = "" if is_complete else "mostly "
    if len(distinct) <= MOST_LISTED and len(listed := ", ".join(distinct[:-1])) <= LONGEST_LIST:
        return f"<{hedge}{listed} or {distinct[-1]}>"
    if is_numeric:
        return f"<{hedge}{distinct[0]} to {distinct[-1]}>"
    count = f"{len(distinct):,}" if is_complete else "many"
    # An opening that all share says what they are better than one of them does.
    opening = _LAST_WORD.sub("", commonprefix(distinct))  # noqa: RUF071
    example = f"{opening}…" if len(opening) > 2 else distinct[0]
    if len(example) > LONGEST_EXAMPLE:
        example = example[:LONGEST_EXAMPLE] + "…"
    return f"<{count} values such as {example}>"


def _sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?", "。")) else f"{text}."


def _date(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y}"
