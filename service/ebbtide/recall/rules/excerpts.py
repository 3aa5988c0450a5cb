"""Cuts a passage down to the part that answers a question."""

from bisect import bisect_left
from collections.abc import Callable

from ebbtide.reading.wording import sentences, speaker_label
from ebbtide.recall.rules.query import Query

Fits = Callable[[str], bool]
READ_WHOLE = 160


def excerpt(query: Query, passage: str, fits: Fits) -> str:
    """The passage, or else its best sentence. Empty if neither fits."""
    if fits(passage):
        return passage
    sentence = _best_sentence(query, passage)
    return sentence if fits(sentence) else ""


def fragment(query: Query, passage: str, fits: Fits) -> str:
    """As much of the best sentence as fits, from the first word that the question shares."""
    pieces = _best_sentence(query, passage).split()
    start = next((at for at, piece in enumerate(pieces) if query.topics_in(piece)), 0)
    rest = " ".join(pieces[start:])
    end = bisect_left(range(len(rest)), True, key=lambda last: not fits(rest[: last + 1]))
    whole_words = f"{rest} "[: end + 1].rpartition(" ")[0]
    return whole_words or rest[:end]


def telling_part(query: Query, passage: str) -> str:
    """Of a long passage, the best sentence and the next, if any has a word of the question."""
    label = speaker_label(passage)
    if len(passage) <= READ_WHOLE or not query.topics_in(passage.removeprefix(label)):
        return passage
    parts = [each.removeprefix(label) for each in sentences(passage)]
    best = max(range(len(parts)), key=lambda at: query.coverage(parts[at]))
    return label + " ".join(parts[best : best + 2])


def _best_sentence(query: Query, passage: str) -> str:
    return max(sentences(passage), key=query.coverage)
