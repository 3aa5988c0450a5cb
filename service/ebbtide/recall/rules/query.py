"""Reads a question: the words to search for, the identifiers in it and the days that it names."""

from dataclasses import dataclass
from datetime import datetime

import regex

from ebbtide.reading.dates import Span, spans_in
from ebbtide.reading.wording import FUNCTION_WORDS
from ebbtide_graph.recall.keywords import MOST_TERMS, longest
from ebbtide_graph.words import compounds, stem, terms, words

_UNCAPITALISED = regex.compile(r"\b\p{Ll}+\b")


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    terms: tuple[str, ...]
    # The stems of the words that say what it is about.
    topics: frozenset[str]
    # Compounds with a digit in them, which only an exact match answers.
    identifiers: tuple[str, ...]
    # The words that may be part of a name, and those that may be part of a capitalised one.
    name_words: frozenset[str]
    capitalised: frozenset[str]
    spans: tuple[Span, ...]

    def topics_in(self, text: str) -> frozenset[str]:
        return self.topics.intersection(terms(text))

    def coverage(self, text: str) -> float:
        """The share of the question's topics that a text has."""
        return len(self.topics_in(text)) / len(self.topics) if self.topics else 0.0

    def identifiers_in(self, text: str) -> set[str]:
        spaced = f" {' '.join(words(text))} " if self.identifiers else ""
        return {each for each in self.identifiers if f" {each} " in spaced}

    def names(self, name: str) -> bool:
        """A name is not stemmed, and "the bill" does not name Bill."""
        parts = set(words(name))
        return bool(parts) and parts <= (self.capitalised if name.istitle() else self.name_words)


def read_query(text: str, now: datetime) -> Query:
    said = words(text)
    # A question of function words alone, such as "the who", means them.
    telling = [word for word in said if word not in FUNCTION_WORDS] or said
    topics = frozenset(map(stem, telling))
    idle = set(map(stem, said)) - topics
    numbered = (" ".join(each) for each in compounds(text))
    return Query(
        terms=longest(each for each in terms(text) if each not in idle),
        topics=topics,
        identifiers=longest(each for each in numbered if any(map(str.isdigit, each))),
        name_words=frozenset(telling),
        capitalised=frozenset(telling if text.islower() else _capitalised(text, said)),
        spans=tuple(spans_in(text, now)[:MOST_TERMS]),
    )


def _capitalised(text: str, said: list[str]) -> list[str]:
    """The capital of an opening "Will" or "May" does not make it a name."""
    found = words(_UNCAPITALISED.sub(" ", text))
    opens_with_function_word = found[:1] == said[:1] and FUNCTION_WORDS.issuperset(said[:1])
    return found[1:] if opens_with_function_word else found
