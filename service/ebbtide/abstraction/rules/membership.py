"""Which memories an abstraction may take at all, and which stand out from the rest of a group."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from datetime import datetime
from statistics import median_low
from typing import NamedTuple

from ebbtide.reading.claims import ClaimKind, Reading, kind_of
from ebbtide.reading.repeats import speaker
from ebbtide.reading.templates import shape, template
from ebbtide.retention.rules import scoring
from ebbtide_graph.records import Memory, Policy, State

LEAST_GROUP = 3
# The cascade folds what is old and little used even as a pair.
LEAST_FADED_GROUP = 2

# This many doubtful lines of one template, each with an id this long, are a program's.
LONG_RUN = 8
LONG_VALUE = 8

SEVERE_IMPORTANCE = 0.8
IMPORTANCE_SPREAD = 0.15
# One that has proved itself keeps its own place in recall.
PROVEN_HELPS = 2
PROVEN_USES = 5

# A value is the rule if this share of this many members have it. Any other is then an exception.
RULE_SHARE = 0.85
RULE_FROM = 7
# A figure stands out at this many times the usual top of the range, if that range is narrower.
OUTLYING_RATIO = 10

_FIGURE = re.compile(r"(\d{1,9}(?:\.\d+)?)[a-zA-Z]{0,3}")
_STATUS_CODE = re.compile(r"([1-5])\d\d")
_BEFORE_STATUS = re.compile(r"\b(?:status|code|http|returned|responded|with)\W{1,3}$", re.I)


class Traits(NamedTuple):
    text: str
    metadata_json: str
    importance: float

    @classmethod
    def of(cls, memory: Memory) -> "Traits":
        return cls(memory.judged_text, memory.metadata_json, memory.importance)


def shape_of(memory: Memory, *, is_a_state: bool = False) -> str | None:
    note = memory.judged_text, memory.subject, memory.source, memory.metadata_json
    return shape(*note, is_a_state=is_a_state)


def _looks_printed(memory: Memory) -> bool:
    text = memory.judged_text
    is_doubted = memory.reading and Reading.from_stored(text, memory.reading).may_be_log
    return bool(is_doubted) and any(len(each) >= LONG_VALUE for each in template(text).values)


def are_events(memories: Sequence[Memory]) -> bool:
    """Notes of one template are of one kind, so most of them outvote a few that were misread.

    Nothing can tell a foreign state from a foreign event. Talk and unread notes have no vote.
    """
    is_long_run = len(memories) >= LONG_RUN
    votes = Counter(
        ClaimKind.LOG if is_long_run and _looks_printed(each) else kind_of(each.reading)
        for each in memories
    )
    events = votes[ClaimKind.EVENT] + votes[ClaimKind.LOG] + votes[ClaimKind.FOREIGN]
    return events > votes[ClaimKind.STATE] + votes[ClaimKind.TENTATIVE]


def speaker_of(memory: Memory) -> str | None:
    if memory.is_abstraction and memory.source:
        return memory.source
    text = memory.judged_text
    lacks_subject = memory.reading and Reading.from_stored(text, memory.reading).lacks_subject
    return memory.source if lacks_subject else speaker(text, memory.source)


def must_stand_alone(memory: Memory) -> bool:
    is_severe = memory.importance >= SEVERE_IMPORTANCE and not memory.is_abstraction
    is_named = memory.key is not None or memory.document is not None
    return memory.pinned or is_named or memory.expires_at is not None or is_severe


def can_be_folded(memory: Memory, policy: Policy, now: datetime) -> bool:
    """Disputes are edges, so the caller checks those."""
    is_held_back = memory.marks.spared or memory.marks.set_apart or memory.feedback.forgotten
    is_proven = not memory.is_abstraction and (
        memory.feedback.helpful_count >= PROVEN_HELPS or memory.usage.use_count >= PROVEN_USES
    )
    action = scoring.verdict(memory, memory.contradiction, policy, now)
    # Disuse never hides these, so thresholds tuned against noise must not keep them unfolded.
    is_protected = memory.importance >= scoring.PROTECTED_FROM and not memory.contradiction
    return (
        memory.state is State.ACTIVE
        and not (is_held_back or memory.summary.stale or is_proven or must_stand_alone(memory))
        and (is_protected or action in (scoring.Action.RETAIN, scoring.Action.COMPRESS))
    )


def least_group(memories: Sequence[Memory], policy: Policy, now: datetime) -> int:
    verdicts = {scoring.verdict(each, each.contradiction, policy, now) for each in memories}
    return LEAST_FADED_GROUP if verdicts == {scoring.Action.COMPRESS} else LEAST_GROUP


def exceptions(candidates: Sequence[Traits], members: Sequence[Traits] = ()) -> set[int]:
    """The positions of candidates that are rarer or graver than the group's `members`, if it has
    any, and than each other."""
    everyone = [*candidates, *members]
    usual_importance = median_low(each.importance for each in members or candidates)
    odd = {
        at
        for at, each in enumerate(candidates)
        if abs(each.importance - usual_importance) > IMPORTANCE_SPREAD
    }
    metadata = [json.loads(each.metadata_json) for each in everyone]
    for key in {key for each in metadata for key in each}:
        odd |= _against_the_rule([str(each.get(key)) for each in metadata], len(candidates))
    templates = [template(each.text) for each in everyone]
    if len({each.fixed for each in templates}) == 1:
        columns = zip(*(each.values for each in templates), strict=True)
        for values, before in zip(columns, templates[0].fixed, strict=False):
            odd |= _against_the_rule(values, len(candidates)) | _outlying(values)
            if _BEFORE_STATUS.search(before):
                odd |= _of_another_status_class(values, len(candidates))
    return {at for at in odd if at < len(candidates)}


def _against_the_rule(values: Sequence[Hashable], candidates: int) -> set[int]:
    [(usual, count)] = Counter(values).most_common(1)
    if len(values) < RULE_FROM or count < RULE_SHARE * len(values):
        return set()
    # A group that was made of exceptions keeps its own rule, however many candidates come.
    if (members := values[candidates:]) and usual not in members:
        return {at for at, value in enumerate(values) if value not in members}
    return {at for at, value in enumerate(values) if value != usual and value not in members}


def _outlying(values: Sequence[str]) -> set[int]:
    figures = [float(found[1]) for value in values if (found := _FIGURE.fullmatch(value))]
    if len(figures) < max(len(values), RULE_FROM):
        return set()
    ordered = sorted(figures)
    low, high = ordered[len(ordered) // 4], ordered[3 * len(ordered) // 4]
    if high > OUTLYING_RATIO / 2 * low:
        return set()
    return {at for at, figure in enumerate(figures) if figure > OUTLYING_RATIO * max(high, 1)}


def _of_another_status_class(values: Sequence[str], candidates: int) -> set[int]:
    """A 500 among 200s is another kind of event, however many there are."""
    classes = [found[1] for value in values if (found := _STATUS_CODE.fullmatch(value))]
    if len(classes) < len(values):
        return set()
    [(usual, _)] = Counter(classes[candidates:] or classes).most_common(1)
    return {at for at, each in enumerate(classes) if each != usual}
