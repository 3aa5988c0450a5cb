"""When differently worded notes say one thing, and when they only look alike.

Nearness cannot tell these apart, so a group grows from pairs that the judge finds much the same.
Only a large group may then take a note on nearness, and only if it adds nothing of its own.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ebbtide.reading.claims import ClaimKind, kind_of
from ebbtide.reading.details import details_agree
from ebbtide.reading.templates import frames, template
from ebbtide.reading.wording import FUNCTION_WORDS, sentences, topic_words
from ebbtide_graph.records import Memory, Vector
from ebbtide_graph.words import stem, words

LONGEST_SAYING = 25
# Nearness runs from 0, for unrelated texts, to 1.
KIN_NEARNESS = 0.62
KIN_SAMENESS = 0.4
# Sameness is not transitive, so each member must also be this near to the rest, on average.
MEMBER_NEARNESS = 0.5
GROUP_NEARNESS = 0.55

LARGE_GROUP = 8
# One sentence said many times shows nothing of how else it might be put.
LEAST_WORDINGS = 4
# A large group takes a note by the mean of two nearnesses: the whole note's, and that of what is
# left of it without the group's subject.
FRINGE = 0.44
LEAST_FRINGE_NEARNESS = 0.53
# The same for the notes that start a group when none of them may go before the judge.
DENSE = 0.49
ANCHOR_SHARE = 0.8

LEAST_VARIANTS = 5
LEAST_REPEATS_OF_A_VARIANT = 3

_HAPPENINGS = (ClaimKind.EVENT, ClaimKind.LOG)
# The reader takes some complaints for talk.
_REMARKS = (ClaimKind.STATE, ClaimKind.EVENT, ClaimKind.TALK)

# These only ever keep a note out of a group. The judge cannot do that for them: it scores an outage
# as high, and a cause or an exception as low, as many a true rewording.
_REVERSES = re.compile(
    r"n't\b|\b(not|no|never|without|fast|faster|quick|quickly|snappy|fine|good|great|healthy|fixed"
    r"|resolved|recovered|improved|better|to normal)\b",
    re.IGNORECASE,
)
_EXPLAINS = re.compile(r"\b(because|due to|caused by|so that|unless|except|only|if)\b", re.I)
_GRAVE = re.compile(
    r"\b(outage|offline|unreachable|crash|corrupt|leak|breach|hack|fire\b|smoke|flood|injur|fatal"
    r"|critical|emergency|data loss|(is|was|went) down\b)",
    re.IGNORECASE,
)
_CHANGES_THE_EVENT = re.compile(
    r"ed$|^(up|down|ok|error|errors|fatal|critical|failure|success|panic|corrupt|lost)$"
)
_NAME = re.compile(r"(?<=[\w,;] )[A-Z][a-z]+|^[A-Z][a-z]+(?=: )")


@dataclass(frozen=True, slots=True, eq=False)
class Saying:
    """One wording, with the active memory that holds it or stands for it."""

    memory_id: str
    vector: Vector
    text: str
    count: int
    is_judged: bool
    kind: ClaimKind | None


@dataclass(frozen=True, slots=True)
class Scale:
    # What the embedder gives two texts that share nothing.
    unrelated_cosine: float

    def nearness(self, rows: Sequence[Vector], columns: Sequence[Vector]) -> Vector:
        cosines = np.array(rows) @ np.array(columns).T
        return ((cosines - self.unrelated_cosine) / (1 - self.unrelated_cosine)).astype(np.float32)

    def cosine(self, nearness: float) -> float:
        return self.unrelated_cosine + nearness * (1 - self.unrelated_cosine)

    def cohesion(self, sayings: Sequence[Saying]) -> float:
        return min(1.0, float(self.to_others(sayings, sayings).mean()))

    def to_others(self, sayings: Sequence[Saying], group: Sequence[Saying]) -> Vector:
        """Each one's mean nearness to a group, leaving itself out."""
        nearness = self.nearness([x.vector for x in sayings], [x.vector for x in group])
        is_other = np.array([[one is not other for other in group] for one in sayings])
        means: Vector = (nearness * is_other).sum(axis=1) / np.maximum(1, is_other.sum(axis=1))
        return means


def could_join_a_group(memory: Memory) -> bool:
    """An abstraction gets the benefit of the doubt, until the kinds of its notes are known."""
    text = memory.judged_text
    kind = ClaimKind.EVENT if memory.is_abstraction else kind_of(memory.reading)
    return _could_be_a_variant(text, kind) or is_a_plain_remark(text, kind)


def _could_be_a_variant(text: str, kind: ClaimKind | None) -> bool:
    is_short = len(words(text)) <= LONGEST_SAYING
    return is_short and kind in _HAPPENINGS and bool(template(text).values)


def is_a_plain_remark(text: str, kind: ClaimKind | None) -> bool:
    """One short statement in prose. Two log lines that differ in a word are two kinds of event."""
    is_short = len(words(text)) <= LONGEST_SAYING and len(sentences(text)) == 1
    return is_short and kind in _REMARKS and "?" not in text


def without_incidentals(saying: Saying) -> str:
    """An event's figures vary from one time to the next. A state's are the fact."""
    return "some".join(template(saying.text).fixed) if saying.kind in _HAPPENINGS else saying.text


def may_be_kin(one: str, other: str) -> bool:
    """What must hold of two notes without their incidentals, before the judge is asked."""
    return (
        bool(topic_words(one) & topic_words(other))
        and bool(_GRAVE.search(one)) == bool(_GRAVE.search(other))
        and details_agree(one, other)
    )


def core(sayings: Sequence[Saying], scale: Scale) -> list[Saying]:
    """What is left of a chain of kin once its far ends are dropped, a memory at a time."""
    kept = list(sayings)
    while len({each.memory_id for each in kept}) > 1:
        nearness = scale.to_others(kept, kept)
        by_memory: defaultdict[str, list[float]] = defaultdict(list)
        for saying, value in zip(kept, nearness.tolist(), strict=True):
            by_memory[saying.memory_id].append(value)
        furthest, memory_id = min((float(np.mean(v)), key) for key, v in by_memory.items())
        if furthest >= MEMBER_NEARNESS and nearness.mean() >= GROUP_NEARNESS:
            break
        kept = [each for each in kept if each.memory_id != memory_id]
    return kept


def anchors(group: Sequence[Saying]) -> list[str]:
    """The stems that nearly all of a group have, commonest first: what it is about."""
    counts = Counter(word for each in group for word in sorted(topic_words(each.text)))
    return [word for word, count in counts.most_common() if count >= ANCHOR_SHARE * len(group)]


def remainder(text: str, anchor: str) -> str:
    """What a note says of the anchor."""
    return " ".join(x for x in words(text) if stem(x) != anchor and x not in FUNCTION_WORDS)


def adds_nothing(saying: Saying, group: Sequence[Saying]) -> bool:
    """No reversal, cause, alarm, name or figure that is not already usual in the group."""
    text, texts = saying.text, [each.text for each in group]

    def is_usual(test: re.Pattern[str]) -> bool:
        return sum(bool(test.search(each)) for each in texts) > len(texts) / 2

    known = {word for each in texts for word in words(each)}
    figures = template(without_incidentals(saying)).values
    particular = words(" ".join([*_NAME.findall(text), *figures]))
    return (
        topic_words(text).issuperset(anchors(group))
        and bool(_REVERSES.search(text)) == is_usual(_REVERSES)
        and all(is_usual(test) or not test.search(text) for test in (_EXPLAINS, _GRAVE))
        and all(each in known or each.endswith("day") for each in particular)
    )


def are_worded_freely(sayings: Sequence[Saying]) -> bool:
    """Notes that swap one word of one sentence are a list of facts, not one thing said often."""
    own = [frames(template(each.text)).keys() for each in sayings]
    counts = Counter(frame for each in own for frame in each)
    return sum(any(counts[frame] > 1 for frame in each) for each in own) <= len(own) / 3


def variants(sayings: Sequence[Saying]) -> list[set[str]]:
    """Groups of memories that report one recurring event, each naming another service or the like.

    Names that seldom come up again are facts of their own.
    """
    wordings = Counter(each.memory_id for each in sayings)
    holders: defaultdict[tuple[str, ...], list[tuple[Saying, str]]] = defaultdict(list)
    for saying in (each for each in sayings if _could_be_a_variant(each.text, each.kind)):
        for frame, word in frames(template(saying.text)).items():
            is_a_name = word.casefold() not in FUNCTION_WORDS and len(word) > 1
            if is_a_name and not _CHANGES_THE_EVENT.search(word.casefold()):
                holders[frame].append((saying, word))
    groups: list[set[str]] = []
    for held in sorted(holders.values(), key=len, reverse=True):
        fitting = Counter(saying.memory_id for saying, _ in held)
        ids = {each for each in fitting if fitting[each] == wordings[each]}.difference(*groups)
        counts: Counter[str] = Counter()
        for saying, word in held:
            if saying.memory_id in ids:
                counts[word] += saying.count
        recurs = counts.total() >= LEAST_REPEATS_OF_A_VARIANT * len(counts)
        are_verbs = sum(word.endswith("ing") for word in counts) > len(counts) / 2
        if len(ids) > 1 and len(counts) >= LEAST_VARIANTS and recurs and not are_verbs:
            groups.append(ids)
    return groups
