"""Turns the network's odds on two notes into a verdict, with the checks that guard each action."""

import heapq
from collections.abc import Sequence
from pathlib import Path

from ebbtide.beliefs.rules.verdicts import Neighbour, Relation, Verdict
from ebbtide.ingest.rules.shortlist import shortlist
from ebbtide.models.catalogue import JUDGE
from ebbtide.models.judge.reader import Odds, PairReader
from ebbtide.models.loading import load
from ebbtide.reading.details import (
    differ_in_last_slot,
    differ_only_in_figures,
    particulars_agree,
)
from ebbtide.reading.distinct import are_separate
from ebbtide.reading.wording import (
    has_several_clauses,
    is_english,
    leaves_a_fact_standing,
    sentences,
    topic_words,
)

MERGE_AT = 0.8
RETIRE_AT = 0.85
DISPUTE_AT = 0.5
SLOT_DISPUTE_AT = 0.1
# Past this many tokens a conflict is more surely found sentence by sentence.
SHORT_PAIR = 64
SENTENCE_PAIRS = 2
# Of each note, so that the search for those pairs is bounded.
SENTENCES_WEIGHED = 32

_NOT_JUDGED = Verdict(Relation.COMPATIBLE, 0.0)


class Judge:
    """Blocking, and safe to share between threads. The first one made builds the cached model."""

    def __init__(self, cache: Path) -> None:
        self._reader = PairReader(load(JUDGE, cache), JUDGE.window)
        self.version = JUDGE.version

    def shortlist(self, text: str, neighbours: Sequence[Neighbour]) -> list[int]:
        return shortlist(text, neighbours) if self._can_read(text) else []

    def compare(self, pairs: Sequence[tuple[str, str]]) -> list[Verdict]:
        """A verdict for each (earlier, later) pair, which depends on that pair alone."""
        return [self._compare(earlier, later) for earlier, later in pairs]

    def sameness(self, one: str, other: str) -> float:
        """The odds that two notes say one thing, read both ways round, with no bar applied."""
        if not (self._can_read(one) and self._can_read(other) and self._reader.fits(one, other)):
            return 0.0
        return (self._reader.odds(one, other).same + self._reader.odds(other, one).same) / 2

    def _compare(self, earlier: str, later: str) -> Verdict:
        if earlier == later:
            return Verdict(Relation.SAME, 1.0)
        readable = self._can_read(earlier) and self._can_read(later)
        if not readable or are_separate(earlier, later):
            return _NOT_JUDGED
        length = self._reader.length(earlier, later)
        single = len(sentences(earlier)) == len(sentences(later)) == 1
        alike = _overlap(topic_words(earlier), topic_words(later)) > 0.5
        if length <= SHORT_PAIR or (length <= JUDGE.window and (single or alike)):
            return self._compare_whole(earlier, later)
        return self._compare_sentences(earlier, later)

    def _compare_whole(self, earlier: str, later: str) -> Verdict:
        odds = self._odds(earlier, later)
        if odds.same >= 2 * MERGE_AT - 1 and particulars_agree(earlier, later):
            same = (odds.same + self._reader.odds(later, earlier).same) / 2
            if same >= MERGE_AT:
                return Verdict(Relation.SAME, same)
        bar = SLOT_DISPUTE_AT if differ_in_last_slot(earlier, later) else DISPUTE_AT
        return _conflict(odds, bar, several_facts=leaves_a_fact_standing(earlier, later))

    def _compare_sentences(self, earlier: str, later: str) -> Verdict:
        """Never merges, and retires only a note that was read to its end."""
        readings = [
            self._odds(old, new)
            for old, new in _most_related(sentences(earlier), sentences(later))
            if self._reader.fits(old, new) and not are_separate(old, new)
        ]
        if not readings:
            return _NOT_JUDGED
        odds = max(readings, key=lambda reading: reading.conflict)
        several = len(sentences(earlier)) > 1 or leaves_a_fact_standing(earlier, later)
        return _conflict(odds, DISPUTE_AT, several_facts=several)

    def _odds(self, earlier: str, later: str) -> Odds:
        odds = self._reader.odds(earlier, later)
        if differ_only_in_figures(earlier, later) and not particulars_agree(earlier, later):
            odds = odds.without("same")
        return odds if has_several_clauses(earlier) else odds.without("partial")

    def _can_read(self, text: str) -> bool:
        return is_english(text, self._reader.knows)


def _conflict(odds: Odds, dispute_at: float, *, several_facts: bool) -> Verdict:
    if odds.supersedes >= RETIRE_AT and not several_facts:
        return Verdict(Relation.SUPERSEDES, odds.supersedes)
    if odds.conflict >= dispute_at:
        partial = several_facts or odds.partial > odds.conflict / 4
        return Verdict(Relation.DISPUTES, odds.conflict, partial)
    return Verdict(Relation.COMPATIBLE, 1 - odds.conflict)


def _most_related(earlier: list[str], later: list[str]) -> list[tuple[str, str]]:
    """Sentences that both notes have word for word cannot be where they conflict."""
    common = set(earlier) & set(later)
    old, new = (
        {sentence: topic_words(sentence) for sentence in note if sentence not in common}
        for note in (earlier, later)
    )
    old, new = _sharing_most(old, new), _sharing_most(new, old)
    scored = (
        (_overlap(old[one], new[other]), one, other)
        for one in old
        for other in new
        if not old[one].isdisjoint(new[other])
    )
    return [(one, other) for _, one, other in heapq.nlargest(SENTENCE_PAIRS, scored)]


def _sharing_most(own: dict[str, set[str]], other: dict[str, set[str]]) -> dict[str, set[str]]:
    theirs = {word for topic in other.values() for word in topic}
    best = heapq.nlargest(SENTENCES_WEIGHED, own, key=lambda each: len(own[each] & theirs))
    return {sentence: own[sentence] for sentence in best}


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(1, len(one | other))
