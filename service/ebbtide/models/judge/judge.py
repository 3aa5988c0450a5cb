"""Judges pairs of notes with a small network and, on a second look, with a larger one too."""

import hashlib
import operator
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache

from ebbtide.models.catalogue import JUDGE, READER, STRONG_JUDGE, Model
from ebbtide.models.cores import CORES, spread
from ebbtide.models.judge.excerpts import Excerpts, claim_pairs, excerpts
from ebbtide.models.judge.verdicts import (
    LABELS,
    NOT_JUDGED,
    RETIRE_SPOKEN_AT,
    Look,
    Odds,
    Relation,
    Verdict,
    can_conflict,
    conflict_verdict,
)
from ebbtide.models.loading import load
from ebbtide.models.network import softmax
from ebbtide.models.worker import ModelWorker
from ebbtide.reading.claims import OMISSION, Reading
from ebbtide.reading.details import details_agree, differ_only_in_figures
from ebbtide_graph.records import Vector

SAME, SUPERSEDES, COMPATIBLE, PARTIAL = range(len(LABELS))
# Raise this when the same networks would give other verdicts, so that the loop looks again.
RULES_VERSION = 1
# The larger network is spared the pairs that the small one is this sure are compatible.
PLAINLY_COMPATIBLE = 0.96
STRONG_SHARE = 0.7
MERGE_VETO = 0.1
# A note of this many claims is also weighed claim by claim.
WORDY_FROM = 3
PAIRS_KEPT = 20_000
# No token of these networks is longer, so a longer pair cannot fit.
LONGEST_TOKEN = 20


class LocalJudge:
    """Works on a pair for each core at a time, so that callers take turns at it."""

    def __init__(self, cache: Path) -> None:
        recipe = [READER.version, JUDGE.version, STRONG_JUDGE.version, RULES_VERSION]
        self.version = hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]
        self._small = _PairNetwork(JUDGE, cache)
        self._strong = _PairNetwork(STRONG_JUDGE, cache)
        self._worker = ModelWorker[Callable[[], Any], Any](
            "judge", partial(spread, operator.call), batch_size=CORES
        )

    async def compare(self, pairs: Sequence[tuple[Reading, Reading]], look: Look) -> list[Verdict]:
        return await self._worker.submit([partial(self._verdict, *each, look) for each in pairs])

    async def sameness(self, one: str, other: str) -> float:
        [odds] = await self._worker.submit([partial(self._sameness, one, other, Look.QUICK)])
        return float(odds)

    def _verdict(self, earlier: Reading, later: Reading, look: Look) -> Verdict:
        if not (earlier.facts and later.facts):
            return NOT_JUDGED
        if earlier.text == later.text:
            return Verdict(Relation.SAME, 1.0)
        read = [(x, self._odds(x, look)) for x in excerpts(earlier, later, self._small.fits)]
        if not read:
            return NOT_JUDGED
        (pair, odds), bars = max(read, key=lambda each: each[1].conflict), look.value
        if pair.is_whole and odds.same >= 2 * bars.merge - 1 and _may_be_same(earlier, later, pair):
            same = self._sameness(pair.earlier, pair.later, look)
            # A wrong merge hides a fact, so the small network has a veto.
            small = self._sameness(pair.earlier, pair.later, Look.QUICK)
            if same >= bars.merge and small >= MERGE_VETO:
                return Verdict(Relation.SAME, same)
        if not can_conflict(earlier, later):
            return NOT_JUDGED
        if look is Look.SECOND and earlier.is_spoken and later.is_spoken:
            bars = replace(bars, retire=RETIRE_SPOKEN_AT)
        verdict = conflict_verdict(earlier, odds, bars)
        if verdict.relation is Relation.SUPERSEDES and self._ends_only_quotation(
            earlier, pair, look
        ):
            return Verdict(Relation.DISPUTES, verdict.confidence, partial=True)
        is_wordy = max(len(earlier.claims), len(later.claims)) >= WORDY_FROM
        if verdict.relation is Relation.COMPATIBLE and look is Look.SECOND and is_wordy:
            return self._of_asides(earlier, later) or verdict
        return verdict

    def _ends_only_quotation(self, earlier: Reading, pair: Excerpts, look: Look) -> bool:
        """The sentence that a belief leans on is a belief too, and may be what has changed."""
        if not earlier.quotation or earlier.quotation not in pair.earlier:
            return False
        own = pair.earlier.replace(earlier.quotation + OMISSION, "", 1)
        of_quotation, of_own = (
            self._odds(replace(pair, earlier=each, facts={}), look).conflict
            for each in (earlier.quotation, own)
        )
        return of_quotation >= look.value.dispute > of_own

    def _of_asides(self, earlier: Reading, later: Reading) -> Verdict | None:
        """Two claims read alone show a change that the rest drowned, but lack their context."""
        pairs = claim_pairs(earlier, later, self._small.fits)
        conflict = max((self._odds(each, Look.SECOND).conflict for each in pairs), default=0)
        is_likely = conflict >= Look.SECOND.value.dispute
        return Verdict(Relation.DISPUTES, conflict, partial=True) if is_likely else None

    def _sameness(self, one: str, other: str, look: Look) -> float:
        if not self._small.fits(one, other):
            return 0.0
        both_ways = self._logits(one, other, look), self._logits(other, one, look)
        return float(np.mean([softmax(labels)[SAME] for labels, _ in both_ways]))

    def _odds(self, pair: Excerpts, look: Look) -> Odds:
        texts = pair.earlier, pair.later
        labels, tags = self._logits(*texts, look)
        if differ_only_in_figures(*texts) and not details_agree(*texts):
            # The networks are poor at telling figures apart, and code is not.
            labels = np.where(np.arange(len(labels)) == SAME, -np.inf, labels)
        odds, ends = softmax(labels).tolist(), self._small.token_ends(pair.earlier)
        return Odds(
            same=odds[SAME],
            supersedes=odds[SUPERSEDES],
            partial=odds[PARTIAL],
            ends={
                claim: float(1 / (1 + np.exp(-own.mean())))
                for claim, (start, end) in pair.facts.items()
                if (own := tags[: len(ends)][(start < ends) & (ends <= end)]).size
            },
        )

    def _logits(self, earlier: str, later: str, look: Look) -> tuple[Vector, Vector]:
        labels, tags = self._small.logits(earlier, later)
        if look is Look.QUICK or softmax(labels)[COMPATIBLE] >= PLAINLY_COMPATIBLE:
            return labels, tags
        strong_labels, strong_tags = self._strong.logits(earlier, later)
        return (
            labels + STRONG_SHARE * (strong_labels - labels),
            tags + STRONG_SHARE * (strong_tags - tags),
        )


def _may_be_same(earlier: Reading, later: Reading, pair: Excerpts) -> bool:
    return earlier.is_a_guess == later.is_a_guess and details_agree(pair.earlier, pair.later)


class _PairNetwork:
    """Keeps its latest answers, so that work which starts over costs only the new pairs."""

    def __init__(self, model: Model, cache: Path) -> None:
        self._network = load(model, cache)
        self._tokenizer = self._network.tokenizer
        self._window = model.window
        self._answers: LRUCache[bytes, tuple[Vector, Vector]] = LRUCache(PAIRS_KEPT)
        self._lock = threading.Lock()

    def fits(self, earlier: str, later: str) -> bool:
        is_short = len(earlier) + len(later) <= LONGEST_TOKEN * self._window
        return is_short and len(self._tokenizer.encode(earlier, later)) <= self._window

    def token_ends(self, text: str) -> Vector:
        return np.array([end for _, end in self._tokenizer.encode(text).offsets[1:-1]])

    def logits(self, earlier: str, later: str) -> tuple[Vector, Vector]:
        """For the pair's labels, and for each token from the earlier note's first."""
        # By a hash, so that no erased text lingers here.
        key = hashlib.sha256(repr((earlier, later)).encode()).digest()
        with self._lock:
            if known := self._answers.get(key):
                return known
        labels, tags = self._network.read(earlier, later)
        answer = labels[0].copy(), tags[1:, 0].copy()
        with self._lock:
            self._answers[key] = answer
        return answer
