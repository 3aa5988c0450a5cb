"""Checks on names, numbers, ids and word order, where a small model is easily fooled."""

import math
import re
from decimal import Decimal
from difflib import SequenceMatcher

from ebbtide.reading.wording import FUNCTION_WORDS
from ebbtide_graph.words import stem, words

_COUNTING = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen twenty"""
_TENS = "thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_NUMBER_WORDS = {
    **{word: value for value, word in enumerate(_COUNTING.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 3)},
    **{word: value for value, word in enumerate(_ORDINALS.split(), 1)},
}
# Words that can stand for a figure without spelling it.
_QUANTITY = re.compile(
    r"\b(half|quarter|third|dozen|hundred|thousand|million|billion|noon|midday|midnight|fortnight"
    r"|decade|century|once|twice|pair|couple|double|single|both|point|free|none|every|hourly|daily"
    r"|weekly|monthly|yearly|annual|jan|feb|march|april|may|june|july|aug|sep|oct|nov|dec"
    r"|an? (second|minute|hour|day|week|month|year|kilo|ton|lit|met))",
    re.IGNORECASE,
)
_LONG_COPY = 9
# Comparing takes more than linear time, so longer notes agree only if they have the same words.
LONGEST_COMPARED = 2000
MOST_WORDS_COMPARED = 150
_UNIT_RATIOS = (7, 12, 24, 60, 100, 1000, 1024, 3600, 1e6, 1e9)
_FIGURE = re.compile(r"((?<![\w.])-)?(\d+(?:,\d{3})*(?:\.\d+)?)(?:(:)(?:00)?|\s?([^\W\d]*))")
_IDENTIFIER = re.compile(
    r"(?<![^\W\d])(?<![^\W\d]-)[^\W\d][\w-]*\d\w*"
    r"|\b(?:\w+(?:[_/@\\]\w+)+|\w+(?:\.\w+){2,}|\w\w+\.[a-z]{2,}|\w+[+#]+)"
    r"|(?<=[a-zA-Z] )\d+\.\d+0\b"  # Version 3.10 is not 3.1.
)
_NAME = re.compile(r"(?<=[\w,;] )[A-Z][^\W\d_]*\b|[^\x00-\u024f\W]+")
_NOT_NAMES = {"I", "User", "Celsius", "Fahrenheit"}
_CALENDAR = re.compile(
    r"^(jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)"
    r"(r?uary|ch|il|e|y|ust|t|t?ember|ober|(s|nes|rs|ur)?(day)?)$"
)
WITH_DIGITS = re.compile(r"(?<!\S)\S*\d\S*")


def details_agree(one: str, other: str) -> bool:
    """Whether the notes have the same ids, names and numbers, in the same roles."""
    if any(len(x) > LONGEST_COMPARED or len(words(x)) > MOST_WORDS_COMPARED for x in (one, other)):
        return one.split() == other.split()
    return (
        _has_ids_of(one, other)
        and _has_ids_of(other, one)
        and _names_agree(one, other)
        and _numbers_agree(one, other)
        and not _trade_places(one, other)
        and not _is_reshuffled(one, other)
    )


def differ_only_in_figures(one: str, other: str) -> bool:
    return one != other and WITH_DIGITS.sub("#", one) == WITH_DIGITS.sub("#", other)


def _has_ids_of(note: str, other: str) -> bool:
    """Spacing may differ ("sha256", "SHA-256"), but an id is never matched by part of another."""
    for found in set(_IDENTIFIER.findall(other)):
        parts = re.findall(r"\d+|[^\W\d_]+|[+#]+", found.removeprefix("v"))
        spelling = r"[\W_]{0,2}".join(map(re.escape, parts))
        case = 0 if found not in (found.lower(), found.upper()) and len(parts) > 2 else re.I
        if not re.search(rf"(?<!\w)v?{spelling}(?![\w+#]|\.\d)", note, case):
            return False
    return True


def _names_agree(one: str, other: str) -> bool:
    """An acronym or a word like "Polish" may stand for plain words, but not for another name."""
    ours, theirs = _unshared_names(one, other), _unshared_names(other, one)
    if ours and theirs:
        return all(_are_akin(a, b) for a in ours for b in theirs)
    return all(_is_derived(name) for name in ours + theirs)


def _are_akin(one: str, other: str) -> bool:
    letters = 1 if one.isupper() or other.isupper() else 2
    return _is_derived(one) != _is_derived(other) and one[:letters] == other[:letters]


def _is_derived(name: str) -> bool:
    return name.isupper() or bool(re.search(r"(ish|[ie]an|ese|ch|days?)$", name))


def _unshared_names(note: str, other: str) -> list[str]:
    names = [name for name in _NAME.findall(note) if name not in _NOT_NAMES]
    opening, _, rest = note.partition(" ")
    # A capital proves nothing at the start, unless that word is all that sets the notes apart.
    alone = rest == other.partition(" ")[2] and opening.casefold() not in FUNCTION_WORDS
    if alone or (opening.endswith(":") and other.partition(" ")[0].endswith(":")):
        names.extend(re.findall(r"^[A-Z]\w*", opening))
    known = {_plain(word) for word in words(other)}
    return [name for name in names if _plain(name.casefold()) not in known]


def _plain(word: str) -> str:
    return _CALENDAR.sub(r"\1", word.removesuffix("s"))


def _numbers_agree(one: str, other: str) -> bool:
    """A figure may lack a counterpart only where the other note could be saying it in words."""
    first, second = _figures(one), _figures(other)
    ours = [figure for figure in first if not any(_equal(figure, f) for f in second)]
    theirs = [figure for figure in second if not any(_equal(figure, f) for f in first)]
    if not ours and not theirs:
        return True
    in_words = _quantities(one) != _quantities(other)
    return (in_words or all(value <= 2 for value, _ in ours + theirs)) and not (ours and theirs)


def _quantities(text: str) -> set[str]:
    return {found[0].casefold() for found in _QUANTITY.finditer(text)}


def _figures(text: str) -> list[tuple[Decimal, str]]:
    """Each number with the word after it, which may be its unit."""
    text = re.sub(
        r"(?<!no )(?<!the )\b[a-z]+\b",
        lambda word: str(_NUMBER_WORDS.get(word[0], word[0])),
        _IDENTIFIER.sub("", text).casefold(),
    )
    text = re.sub(r"\b([2-9])0-([1-9])\b", r"\1\2", text)
    text = re.sub(
        r"\b(a|[1-9]) hundred(?: and (\d\d?))?\b",
        lambda found: str(100 * int(found[1].replace("a", "1")) + int(found[2] or 0)),
        text,
    )
    return [
        (Decimal(sign + digits.replace(",", "")), colon or unit)
        for sign, digits, colon, unit in _FIGURE.findall(text)
    ]


def _equal(one: tuple[Decimal, str], other: tuple[Decimal, str]) -> bool:
    low, high = sorted([one[0], other[0]])
    if low == high:
        return True
    on_the_clock = high - low == 12 and bool({one[1], other[1]} & {"p", "pm", ":"})
    converted = any(math.isclose(float(low) * ratio, high) for ratio in _UNIT_RATIOS)
    return stem(one[1]) != stem(other[1]) and (on_the_clock or converted)


def _is_reshuffled(one: str, other: str) -> bool:
    """In a long near-copy with words moved about, the model loses track of who did what."""
    first, second = ([w for w in words(note) if w not in FUNCTION_WORDS] for note in (one, other))
    shared = set(first) & set(second)
    if len(shared) < max(_LONG_COPY, 0.7 * len({*first, *second})):
        return False
    return [w for w in first if w in shared] != [w for w in second if w in shared]


def _trade_places(one: str, other: str) -> bool:
    """Two phrases change places around words that stay put, and are not items of one list."""
    first, second = words(one), words(other)
    edits = [
        edit
        for edit in SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
        if edit[0] == "replace"
    ]
    for at, (_, start, end, new_start, new_end) in enumerate(edits):
        for _, next_start, next_end, next_new_start, next_new_end in edits[at + 1 :]:
            before = set(first[start:end]), set(first[next_start:next_end])
            after = set(second[new_start:new_end]), set(second[next_new_start:next_new_end])
            went, came = before[0] & after[1], before[1] & after[0]
            reworded = (before[0] | before[1]) ^ (after[0] | after[1])
            between = set(first[end:next_start])
            listed = between <= FUNCTION_WORDS and between & {"and", "or"}
            phrase_moved = (went | came) & {"at", "in", "on", "for", "is", "was"}
            if went and came and not (listed or reworded or phrase_moved):
                return True
    return False
