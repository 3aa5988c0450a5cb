"""Looks back at a real recall: how much of it was noise, and whether forgetting cost an answer."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from ebbtide.beliefs.rules.transitions import HIDDEN_BY_DISUSE
from ebbtide.recall.rules.ranking import are_copies, words_compared
from ebbtide_graph.records import Memory, Recall, RecallQuality, State

HITS_READ = 5
# A hidden memory is missed only if nothing that stays scores this share of it.
GOOD_ENOUGH = 0.85
# A memory that was wanted just in time is half the warning of one that was wanted too late.
CLOSE_CALL = 0.5
DEFAULT = 0.5
OLD = timedelta(days=30)


def noise_in(asked: Recall, hits: Sequence[Memory]) -> RecallQuality:
    wordings = [words_compared(each.text) for each in hits]
    repeated = {
        rank
        for rank, words in enumerate(wordings)
        if any(are_copies(words, each) for each in wordings[:rank])
    }
    in_the_way = {
        rank
        for rank, hit in enumerate(hits)
        if hit.id in asked.unhelpful_ids
        or (_is_trivia(hit) and _has_weighty_match(asked, hits[rank + 1 :]))
    }
    return RecallQuality(
        recalls=1,
        hits=len(hits),
        repeated_hits=len(repeated),
        noisy_hits=len(repeated | in_the_way),
    )


def relied_on(asked: Recall, hits: Sequence[Memory]) -> Memory | None:
    """The answer, if it was an old memory that higher thresholds could take away."""
    if not hits or hits[0].id not in asked.matched_ids or hits[0].id in asked.unhelpful_ids:
        return None
    is_old = asked.at - hits[0].last_observed_at > OLD
    is_alone = hits[0].state is State.ACTIVE and not _has_weighty_match(asked, hits)
    is_safe, trust = hits[0].marks.spared or hits[0].pinned, hits[0].feedback.trust
    return hits[0] if is_old and is_alone and not is_safe and trust >= DEFAULT else None


def missed(ranked: Sequence[tuple[Memory, float]], now: datetime) -> Memory | None:
    """The memory, hidden or nearly so, that alone answers. `ranked` has real hits in any state."""
    if not ranked:
        return None
    best, best_score = ranked[0]
    was_let_go = best.feedback.forgotten or best.feedback.trust < DEFAULT
    if was_let_go or best.contradiction >= DEFAULT or not _is_at_risk(best, now):
        return None
    staying = max((score for memory, score in ranked if not _is_at_risk(memory, now)), default=0.0)
    return best if staying < GOOD_ENOUGH * best_score else None


def _is_at_risk(memory: Memory, now: datetime) -> bool:
    """A new note's date to leave is no warning; one that is nearer its end than its start is."""
    if memory.state is State.ACTIVE and memory.marks.leaves_at:
        return memory.marks.leaves_at - now < now - memory.last_observed_at
    return memory.state in HIDDEN_BY_DISUSE


def _has_weighty_match(asked: Recall, hits: Sequence[Memory]) -> bool:
    return any(each.importance >= DEFAULT and each.id in asked.matched_ids for each in hits)


def _is_trivia(memory: Memory) -> bool:
    return (
        not memory.feedback.helpful_count
        and min(memory.importance, memory.feedback.trust) < DEFAULT
    )
