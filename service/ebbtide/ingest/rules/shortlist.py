"""Chooses which of a new note's neighbours are worth a pass through the judge."""

import math
from collections import Counter
from collections.abc import Sequence

from ebbtide.beliefs.rules.verdicts import Neighbour
from ebbtide.reading.distinct import are_separate
from ebbtide.reading.wording import tells_of_change, topic_words

MOST = 3
BAR = 0.62
# A neighbour this far behind the best is seldom the one that the note is about.
LAG = 0.3
OVERLAP_WEIGHT = 0.4
CHANGE_BONUS = 0.15


def shortlist(text: str, neighbours: Sequence[Neighbour]) -> list[int]:
    """Positions in `neighbours`, the most promising first."""
    scores = promise(text, neighbours)
    ranked = sorted(
        (at for at, score in enumerate(scores) if score >= BAR),
        key=lambda at: -scores[at],
    )
    ranked = [at for at in ranked if not are_separate(neighbours[at].text, text)]
    return [at for at in ranked[:MOST] if scores[at] >= scores[ranked[0]] - LAG]


def promise(text: str, neighbours: Sequence[Neighbour]) -> list[float]:
    """Cosine, raised by shared words that few neighbours have, and more if a change is told."""
    own = topic_words(text)
    topics = [topic_words(neighbour.text) for neighbour in neighbours]
    holders = Counter(word for topic in topics for word in topic & own)
    is_change = tells_of_change(text)
    scores = []
    for neighbour, topic in zip(neighbours, topics, strict=True):
        shared = sum(holders[word] ** -0.5 for word in topic & own)
        overlap = shared / math.sqrt(max(1, min(len(own), len(topic), 9)))
        bonus = CHANGE_BONUS * is_change * (1 + min(shared, 1)) / 2
        scores.append(neighbour.cosine + OVERLAP_WEIGHT * min(overlap, 1) + bonus)
    return scores
