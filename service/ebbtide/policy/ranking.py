"""Puts answers in order: standing settles near ties, then copies, forgetting and disputes."""

import math
import re
from collections.abc import Sequence
from datetime import datetime

from ebbtide.policy.fading import retrievability_after
from ebbtide.policy.relevance import Answer
from ebbtide_graph.search import Facts

# Standing scales relevance, and by no more than this, so it cannot bury the only right answer.
MOST_STANDING = 0.3
IMPORTANCE = 0.12
PRIORITY = 0.18
TRUST = 0.4
FADING = 0.25
USE = 0.06
USES_THAT_COUNT = 10

# The share of their words, numbers aside, that near-copies have in common.
COPY_OVERLAP = 0.8
# Each copy after the first few keeps this much of the relevance of the one before.
FREE_COPIES = 2
COPY_FACTOR = 0.6

RERANK = 0.12
SMALLEST_STEP = 1e-3

_LETTERS = re.compile(r"\b[^\W\d_]+\b")


def apply_standing(answers: Sequence[Answer], now: datetime) -> None:
    seconds = now.timestamp()
    for answer in answers:
        answer.add("standing", answer.total * standing(answer.candidate.facts, seconds))


def standing(facts: Facts, seconds: float) -> float:
    """0 for a fresh memory with default settings."""
    idle_days = (seconds - max(facts.reviewed, facts.last_used or facts.reviewed)) / 86400
    total = (
        IMPORTANCE * (facts.importance - 0.5)
        + PRIORITY * (facts.priority - 0.5)
        + TRUST * (facts.trust - 0.5)
        + FADING * (retrievability_after(idle_days, facts.stability) - 1)
        + USE * min(1.0, facts.use_count / USES_THAT_COUNT)
    )
    return MOST_STANDING * math.tanh(total / MOST_STANDING)


def apply_rerank(answers: Sequence[Answer], logits: Sequence[float]) -> None:
    """The worst of them gains nothing, so none falls below the answers that were not read."""
    lowest = min(logits, default=0.0)
    for answer, logit in zip(answers, logits, strict=True):
        answer.add("rerank", RERANK * (logit - lowest))


def by_total(answers: Sequence[Answer]) -> list[Answer]:
    """A tie goes to the later observation."""
    return sorted(answers, key=lambda each: (-each.total, -each.candidate.facts.last_observed))


def order(answers: Sequence[Answer], wanted: int) -> list[Answer]:
    """Best first. Near-copies are looked for only as far as the first `wanted` need."""
    ranked = by_total(answers)
    _sink_forgotten(ranked)
    ranked = by_total(ranked)
    _thin_copies(ranked, wanted)
    ranked = by_total(ranked)
    _lift_newer_rivals(ranked)
    return by_total(ranked)


def score(total: float) -> float:
    """From 0 to 1."""
    return 1 - math.exp(-total)


def _sink_forgotten(ranked: list[Answer]) -> None:
    for answer in ranked:
        if not answer.candidate.facts.forgotten:
            continue
        # Only what really answers goes ahead of it, so that it can still be found.
        ahead = [
            each.total
            for each in ranked
            if not (each.weak or each.candidate.facts.forgotten)
            and each.parts["meaning"] >= 0.4 * answer.parts["meaning"]
        ]
        ceiling = 0.9 * min(ahead, default=answer.total)
        # Its own total keeps several forgotten answers in their order.
        answer.add("forgotten", min(answer.total, ceiling * score(2 * answer.total)) - answer.total)


def _thin_copies(ranked: list[Answer], wanted: int) -> None:
    """A copy makes way for other real answers, and never for a weak or forgotten one."""
    real = [each for each in ranked if not (each.weak or each.candidate.facts.forgotten)]
    if not real:
        return
    floor = max(
        [real[-1].total * 0.95] + [each.total for each in ranked[ranked.index(real[-1]) + 1 :][:1]]
    )
    originals: list[tuple[set[str], list[Answer]]] = []
    for answer in real:
        if len(originals) >= wanted:
            break
        words = set(_LETTERS.findall(answer.candidate.text.lower()))
        for theirs, copies in originals:
            if len(words & theirs) >= COPY_OVERLAP * len(words | theirs) > 0:
                copies.append(answer)
                break
        else:
            originals.append((words, [answer]))
    for _, copies in originals:
        for place, copy in enumerate(copies[FREE_COPIES:], start=1):
            if "identifiers" not in copy.parts:
                copy.add("repetition", (copy.total - floor) * (max(COPY_FACTOR**place, 0.01) - 1))


def _lift_newer_rivals(ranked: list[Answer]) -> None:
    answers = {each.id: each for each in ranked}
    disputed = [each for each in ranked if each.candidate.facts.newer_rivals]
    # A lift can carry on down a chain of disputes, which has no cycle.
    for _ in disputed:
        lifted = False
        for older in disputed:
            for newer in filter(None, map(answers.get, older.candidate.facts.newer_rivals)):
                worthy = not newer.candidate.facts.forgotten and (older.weak or not newer.weak)
                if worthy and newer.total <= older.total:
                    newer.add("dispute", older.total - newer.total + SMALLEST_STEP)
                    lifted = True
        if not lifted:
            return
