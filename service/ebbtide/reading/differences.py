"""Says what changed from one note to another, in their own words."""

from collections.abc import Sequence
from textwrap import shorten

from ebbtide.reading.claims import Claim, Reading
from ebbtide.reading.wording import topic_words
from ebbtide_graph.words import stem, words

LONGEST_PART = 90
LONGEST_VALUE = 4
_PUNCTUATION = ".,;:!?"


def what_changed(earlier: Reading, ended: Sequence[Claim], later: Reading) -> str:
    """For example "build host: alder → birch", or the two claims where they share no such frame."""
    old = earlier.excerpt(ended or earlier.claims)
    old_topics = topic_words(old)
    claims = [later.words_of(each) for each in later.facts or later.claims]
    new = max(claims, key=lambda each: len(topic_words(each) & old_topics))
    shared = old_topics & topic_words(new)
    subject = [word for word in old.split() if set() < topic_words(word) <= shared]
    was, now = (_apart_from(shared, each) for each in (old, new))
    if subject and was and now:
        return f"{_short(subject)}: {_short(was)} → {_short(now)}"
    return f"{_short(old.split())} → {_short(new.split())}"


def replaced_value(earlier: str, later: str) -> set[str]:
    """The stems that only the earlier text has, if the two are alike but for a few words each."""
    old, new = set(words(earlier)), set(words(later))
    was, now = old - new, new - old
    is_one_value = was and now and max(len(was), len(now)) <= min(LONGEST_VALUE, len(old & new))
    return set(map(stem, was)) if is_one_value else set()


def _apart_from(shared: set[str], text: str) -> list[str]:
    """The words that a text has to itself, if they lie together on one side of the shared ones."""
    parts = text.split()
    topics = [topic_words(each) for each in parts]
    own = [at for at, each in enumerate(topics) if each - shared]
    if not own or any(set() < each <= shared for each in topics[own[0] : own[-1]]):
        return []
    return parts[own[0] : own[-1] + 1]


def _short(parts: Sequence[str]) -> str:
    return shorten(" ".join(parts)[: 2 * LONGEST_PART], LONGEST_PART, placeholder="…").rstrip(
        _PUNCTUATION
    )
