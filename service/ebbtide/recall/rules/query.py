"""Reads a question: the words to search for, the identifiers in it and the days that it names."""

from dataclasses import dataclass
from datetime import datetime

import regex

from ebbtide.reading.dates import Span, spans_in, without_dates, without_relative_dates
from ebbtide.reading.wording import FUNCTION_WORDS, topic_words
from ebbtide_graph.recall.keywords import MOST_TERMS, longest
from ebbtide_graph.words import compounds, stem, terms, words

_UNCAPITALISED = regex.compile(r"\b\p{Ll}+\b")
_BEFORE = regex.compile(r"\b(?:before|prior to)\b([^,.;?!]{0,80})", regex.IGNORECASE)
_FORMER = regex.compile(
    r"\b(?:previous(?:ly)?|former(?:ly)?|used? to be|(?:I|we|he|she|they) used to)\b",
    regex.IGNORECASE,
)
_HOW_MANY = regex.compile(
    r"\b(?:how (?:many|much|often|far)|total|altogether|average)\b", regex.IGNORECASE
)
_CODE_NAME = regex.compile(r"\b[^\W_]++(?:_[^\W_]++)++")
_NOT_LATIN = regex.compile(r"(?V1)[\p{L}--\p{Latin}]")


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    # Without its relative dates, since a note's "tomorrow" is seldom the question's.
    text: str
    terms: tuple[str, ...]
    # The stems of the words that say what it is about.
    topics: frozenset[str]
    # Compounds with a digit in them, which only an exact match answers.
    identifiers: tuple[str, ...]
    # The words that may be part of a name, and those that may be part of a capitalised one.
    name_words: frozenset[str]
    capitalised: frozenset[str]
    spans: tuple[Span, ...]
    # Its topics beside its dates. "What is on tomorrow?" has none.
    undated_topics: frozenset[str]
    # Names such as `dark_mode`, as their words. A note that lacks them is about something else.
    code_names: tuple[str, ...]
    # The topics after "before", and whether it asks for an earlier value in other words.
    landmark: frozenset[str]
    asks_for_former: bool
    # It asks for a count or a sum.
    adds_up: bool
    is_foreign: bool

    def topics_in(self, text: str) -> frozenset[str]:
        return self.topics.intersection(terms(text))

    def coverage(self, text: str) -> float:
        """The share of the question's topics that a text has."""
        return len(self.topics_in(text)) / len(self.topics) if self.topics else 0.0

    def identifiers_in(self, text: str) -> set[str]:
        spaced = f" {' '.join(words(text))} " if self.identifiers else ""
        return {each for each in self.identifiers if f" {each} " in spaced}

    def lacks_code_names(self, text: str) -> bool:
        spaced = f" {' '.join(words(text))} " if self.code_names else ""
        return bool(spaced) and not any(f" {each} " in spaced for each in self.code_names)

    def names(self, name: str) -> bool:
        """A name is not stemmed, and "the bill" does not name Bill."""
        parts = set(words(name))
        return bool(parts) and parts <= (self.capitalised if name.istitle() else self.name_words)


def read_query(asked: str, now: datetime) -> Query:
    undated = without_relative_dates(asked)
    text = undated if words(undated) else asked
    said, spans, before = words(text), spans_in(asked, now), _BEFORE.search(text)
    landmark = frozenset(topic_words(before[1]) if before else ())
    # A question of function words alone, such as "the who", means them.
    telling = [word for word in said if word not in FUNCTION_WORDS] or said
    topics = frozenset(map(stem, telling))
    idle = set(map(stem, said)) - topics
    numbered = (" ".join(each) for each in compounds(text))
    return Query(
        text=text,
        terms=longest(each for each in terms(text) if each not in idle),
        topics=topics,
        identifiers=longest(each for each in numbered if any(map(str.isdigit, each))),
        name_words=frozenset(telling),
        capitalised=frozenset(telling if text.islower() else _capitalised(text, said)),
        spans=tuple(spans[:MOST_TERMS]),
        undated_topics=frozenset(topic_words(without_dates(asked))) if spans else topics,
        code_names=longest(" ".join(words(each)) for each in _CODE_NAME.findall(text)),
        landmark=landmark,
        asks_for_former=bool(_FORMER.search(text) or (before and not landmark)),
        adds_up=bool(_HOW_MANY.search(text)),
        is_foreign=bool(_NOT_LATIN.search(text)),
    )


def _capitalised(text: str, said: list[str]) -> list[str]:
    """The capital of an opening "Will" or "May" does not make it a name."""
    found = words(_UNCAPITALISED.sub(" ", text))
    opens_with_function_word = found[:1] == said[:1] and FUNCTION_WORDS.issuperset(said[:1])
    return found[1:] if opens_with_function_word else found
