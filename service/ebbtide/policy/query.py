"""Reads a question: the words to search for, the identifiers in it and the days that it names."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from ebbtide.policy.dates import Span, spans_in
from ebbtide.policy.wording import FUNCTION_WORDS, stem

# Lucene refuses a query of too many clauses.
MOST_TERMS = 64
LONGEST_TERM = 120

# Scripts that are written without spaces: kana and Han.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_UNIT = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_WORD = re.compile(r"\w+(?:[.'\u2019]\w+)*")
# Words joined by punctuation, such as "R02-M1", "src/app" or "10.0.0.7:8080".
_COMPOUND = re.compile(r"\w+(?:[-./:=@#]+\w+)*")
_CONTRACTION = re.compile(r"['\u2019](?:s|t|d|m|ll|re|ve)$")
_DIGIT = re.compile(r"\d")

_stem = lru_cache(maxsize=1 << 16)(stem)


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    terms: tuple[str, ...]
    # The stems of the words that say what it is about.
    topics: frozenset[str]
    # Terms with a digit in them, which only an exact match answers.
    identifiers: tuple[str, ...]
    spans: tuple[Span, ...]

    def coverage(self, text: str) -> float:
        """The share of the question's topics that a text has."""
        return len(self.topics & stems(text)) / len(self.topics) if self.topics else 0.0

    def identifiers_in(self, text: str) -> set[str]:
        lowered = text.lower() if self.identifiers else ""
        return {
            each
            for each in self.identifiers
            if each in lowered
            and re.search(rf"(?<![a-z0-9]){re.escape(each)}(?![a-z0-9])", lowered)
        }

    def names(self, name: str) -> bool:
        parts = stems(name)
        return bool(parts) and parts <= self.topics


def stems(text: str) -> set[str]:
    return set(map(_stem, _UNIT.findall(text.casefold())))


def read_query(text: str, now: datetime) -> Query:
    spaced = _UNSPACED_RUN.sub(" ", text.lower())
    words = _WORD.findall(spaced)
    telling = [word for word in words if _CONTRACTION.sub("", word) not in FUNCTION_WORDS]
    pairs = [
        run[at : at + 2] for run in _UNSPACED_RUN.findall(text) for at in range(len(run) - 1 or 1)
    ]
    # A question of function words alone, such as "the who", means them.
    words = [*telling, *pairs] or words
    compounds = _COMPOUND.findall(spaced)
    phrases = [each for each in compounds if not _WORD.fullmatch(each)]
    return Query(
        terms=_longest([*words, *phrases]),
        topics=frozenset(stems(" ".join(_CONTRACTION.sub("", word) for word in words))),
        identifiers=_longest([each for each in compounds if _DIGIT.search(each)]),
        spans=tuple(spans_in(text, now)[:MOST_TERMS]),
    )


def _longest(terms: list[str]) -> tuple[str, ...]:
    distinct = dict.fromkeys(term[:LONGEST_TERM] for term in terms)
    return tuple(sorted(distinct, key=len, reverse=True)[:MOST_TERMS])
