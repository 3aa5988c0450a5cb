"""Chooses what the judge reads of two notes that are too long to read whole."""

import heapq
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ebbtide.reading.claims import Claim, Reading, Span
from ebbtide.reading.wording import speaker_label, topic_words

CLAIM_PAIRS = 3
# Of each note, so that the search for those pairs is bounded.
CLAIMS_WEIGHED = 32


@dataclass(frozen=True, slots=True)
class Excerpts:
    earlier: str
    later: str
    # Where the earlier note's facts lie in its excerpt.
    facts: Mapping[Claim, Span]
    # No fact of either note was left out.
    is_whole: bool


def excerpts(earlier: Reading, later: Reading, fits: Callable[[str, str], bool]) -> list[Excerpts]:
    """The notes themselves; or else their facts alone; or else the most related pairs of facts."""
    if fits(earlier.text, later.text):
        spans = {each: (each.start, each.end) for each in earlier.facts}
        return [Excerpts(earlier.text, later.text, spans, is_whole=True)]
    facts = _of(earlier, earlier.facts, later, later.facts)
    return [facts] if fits(facts.earlier, facts.later) else claim_pairs(earlier, later, fits)


def claim_pairs(
    earlier: Reading, later: Reading, fits: Callable[[str, str], bool]
) -> list[Excerpts]:
    chosen = (_of(earlier, [old], later, [new]) for old, new in _most_related(earlier, later))
    return [each for each in chosen if fits(each.earlier, each.later)]


def _of(earlier: Reading, old: Sequence[Claim], later: Reading, new: Sequence[Claim]) -> Excerpts:
    text, spans = _joined(earlier, old)
    is_whole = (len(old), len(new)) == (len(earlier.facts), len(later.facts))
    return Excerpts(text, _joined(later, new)[0], spans, is_whole)


def _joined(reading: Reading, claims: Sequence[Claim]) -> tuple[str, dict[Claim, Span]]:
    parts = [speaker_label(reading.text) if claims[0].start else ""]
    spans, position = {}, len(parts[0])
    for claim in claims:
        parts.append(f"{reading.words_of(claim)} ")
        spans[claim] = position, position + len(parts[-1])
        position += len(parts[-1])
    return "".join(parts).rstrip(), spans


def _most_related(earlier: Reading, later: Reading) -> list[tuple[Claim, Claim]]:
    old, new = _likely_claims(earlier, later), _likely_claims(later, earlier)
    pairs = [(one, other) for one in old for other in new if old[one] & new[other]]

    def overlap(pair: tuple[Claim, Claim]) -> float:
        return len(old[pair[0]] & new[pair[1]]) / len(old[pair[0]] | new[pair[1]])

    return heapq.nlargest(CLAIM_PAIRS, pairs, key=overlap)


def _likely_claims(note: Reading, other: Reading) -> dict[Claim, set[str]]:
    """A claim that both notes have word for word cannot be where they conflict."""
    common = set(map(other.words_of, other.facts))
    topics = {x: topic_words(text) for x in note.facts if (text := note.words_of(x)) not in common}
    best = heapq.nlargest(CLAIMS_WEIGHED, topics, key=lambda x: len(topics[x] & other.topics))
    return {claim: topics[claim] for claim in best}
