"""What the judge can say about an earlier and a later note, and how sure it must be to say it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, StrEnum

from ebbtide.reading.claims import Claim, ClaimKind, Reading
from ebbtide.reading.details import differ_only_in_figures

# In the order of the networks' outputs.
LABELS = ("same", "supersedes", "compatible", "partial")


class Relation(StrEnum):
    SAME = "same"
    SUPERSEDES = "supersedes"
    DISPUTES = "disputes"
    COMPATIBLE = "compatible"


@dataclass(frozen=True, slots=True)
class Verdict:
    relation: Relation
    confidence: float
    # The conflict touches only some of the earlier note's facts.
    partial: bool = False
    # The earlier note's claims that are in conflict, where that is known.
    ended: tuple[Claim, ...] = ()
    # The language model that gave it, if the local judge did not.
    model: str = ""

    def credited(self, reason: str) -> str:
        return f"{reason} (asked of the language model {self.model})" if self.model else reason


NOT_JUDGED = Verdict(Relation.COMPATIBLE, 0.0)


@dataclass(frozen=True, slots=True, kw_only=True)
class Bars:
    merge: float
    retire: float
    dispute: float


class Look(Enum):
    """A write takes the quick look and acts only when sure. The loop takes the second."""

    QUICK = Bars(merge=0.82, retire=0.93, dispute=0.6)
    SECOND = Bars(merge=0.9, retire=0.9, dispute=0.6)


# Once the judge is sure that something ends, a claim with these odds is the one.
CLAIM_ENDS_AT = 0.7
# What happened is seldom corrected, and a guess that is dropped is no great loss.
RETIRE_AT = {ClaimKind.EVENT: 0.97, ClaimKind.TENTATIVE: 0.8}
# In chat a change is told in few and other words, and the second look's odds run lower for it.
RETIRE_SPOKEN_AT = 0.8


@dataclass(frozen=True, slots=True, kw_only=True)
class Odds:
    """Probabilities for one pair of notes."""

    same: float
    # That the later note ends all that the earlier says, and that it ends only part.
    supersedes: float
    partial: float
    # For each of the earlier note's facts that was read: if anything ends, that this does.
    ends: Mapping[Claim, float]

    @property
    def conflict(self) -> float:
        return self.supersedes + self.partial


def can_conflict(earlier: Reading, later: Reading) -> bool:
    if later.is_a_guess:
        return False
    # A correction says that it is one. The same words with other figures are the next in a series.
    is_event = ClaimKind.EVENT in (earlier.kind, later.kind)
    return not (is_event and differ_only_in_figures(earlier.text, later.text))


def conflict_verdict(earlier: Reading, odds: Odds, bars: Bars) -> Verdict:
    facts = earlier.facts
    if earlier.is_a_guess or earlier.kind is ClaimKind.EVENT:
        bars = replace(bars, retire=RETIRE_AT[earlier.kind])
    if odds.supersedes >= bars.retire and len(odds.ends) == len(facts):
        return Verdict(Relation.SUPERSEDES, odds.supersedes, ended=facts)
    if odds.conflict < bars.dispute:
        return Verdict(Relation.COMPATIBLE, 1 - odds.conflict)
    if len(facts) == 1:
        # The reader may have missed a second fact that the judge can see.
        is_partial = odds.partial > odds.conflict / 4
        is_sure = odds.conflict >= bars.retire and not is_partial
        relation = Relation.SUPERSEDES if is_sure else Relation.DISPUTES
        return Verdict(relation, odds.conflict, is_partial, facts)
    ended = tuple(claim for claim, each in odds.ends.items() if each >= CLAIM_ENDS_AT)
    if odds.conflict < bars.retire or not ended:
        return Verdict(Relation.DISPUTES, odds.conflict, partial=True)
    confidence = odds.conflict * min(odds.ends[each] for each in ended)
    return Verdict(Relation.SUPERSEDES, confidence, len(ended) < len(facts), ended)
