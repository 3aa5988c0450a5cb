"""A note as it was read: the claims that it makes, and of what kind each is."""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from ebbtide.reading.wording import opens_by_pointing, sentence_ends, speaker_label, topic_words

OMISSION = " … "


class ClaimKind(StrEnum):
    """In the order of the reader's outputs."""

    STATE = "state"
    EVENT = "event"
    TENTATIVE = "tentative"
    TALK = "talk"
    # An event that a program printed. No other line corrects or repeats it.
    LOG = "log"
    # In a language that the models cannot read.
    FOREIGN = "foreign"


JUDGED_KINDS = (ClaimKind.STATE, ClaimKind.EVENT, ClaimKind.TENTATIVE)

_FLAGS = ("lacks_subject", "may_be_log", "may_be_state")

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Claim:
    start: int
    end: int
    kind: ClaimKind


@dataclass(frozen=True)
class Reading:
    text: str
    # In order, and together the whole text.
    claims: tuple[Claim, ...]
    # The words that name what the claims are about, where later claims lean on an earlier one.
    topic: Span | None = None
    # As in "Is vegetarian", which is about whoever wrote it.
    lacks_subject: bool = False
    # The reader cannot rule out that a program printed it.
    may_be_log: bool = False
    # It was taken for talk, a guess or a log line, but not surely, so the judge weighs it anyway.
    may_be_state: bool = False

    @classmethod
    def from_stored(cls, text: str, stored: str) -> "Reading":
        parts = json.loads(stored)
        claims = tuple(Claim(int(a), int(b), ClaimKind(kind)) for a, b, kind in parts["claims"])
        topic = parts["topic"] and (int(parts["topic"][0]), int(parts["topic"][1]))
        if not claims:
            raise ValueError("A reading has at least one claim.")
        return cls(text, claims, topic, **{each: bool(parts.get(each)) for each in _FLAGS})

    @property
    def stored(self) -> str:
        """Positions and kinds alone, so that it holds none of the note's words."""
        claims = [(each.start, each.end, each.kind) for each in self.claims]
        flags = {each: True for each in _FLAGS if getattr(self, each)}
        return json.dumps({"claims": claims, "topic": self.topic, **flags}, separators=(",", ":"))

    @cached_property
    def facts(self) -> tuple[Claim, ...]:
        """The claims that the judge may weigh."""
        return tuple(each for each in self.claims if self.may_be_state or each.kind in JUDGED_KINDS)

    @cached_property
    def kind(self) -> ClaimKind:
        """The most lasting kind among its facts. With none, that of most of its text."""
        lengths: Counter[ClaimKind] = Counter()
        for claim in self.claims:
            lengths[claim.kind] += claim.end - claim.start
        return next((each for each in JUDGED_KINDS if lengths[each]), lengths.most_common(1)[0][0])

    @property
    def is_a_guess(self) -> bool:
        return self.kind is ClaimKind.TENTATIVE and not self.may_be_state

    @cached_property
    def topics(self) -> set[str]:
        return topic_words(self.excerpt(self.facts))

    def words_of(self, claim: Claim) -> str:
        return self.text[claim.start : claim.end].strip()

    def excerpt(self, claims: Collection[Claim]) -> str:
        """Those claims word for word, after the speaker and topic that they need to stand alone."""
        spans = [(each.start, each.end) for each in claims]
        if spans and min(spans)[0] > 0:
            spans.append((0, len(speaker_label(self.text))))
            if self.topic and self._leans_on(self.topic, min(claims, key=lambda x: x.start)):
                spans.append(self.topic)
        runs: list[list[int]] = []
        for start, end in sorted(spans):
            if runs and not self.text[runs[-1][1] : start].strip():
                runs[-1][1] = max(end, runs[-1][1])
            elif start < end:
                runs.append([start, end])
        return OMISSION.join(self.text[start:end].strip().rstrip(",;") for start, end in runs)

    def _leans_on(self, topic: Span, claim: Claim) -> bool:
        """A later clause of the topic's sentence does, and so does a pronoun."""
        between = self.text[topic[0] : claim.end].strip()
        in_one_sentence = len(sentence_ends(between)) == 1
        return topic[1] <= claim.start and (
            in_one_sentence or opens_by_pointing(self.words_of(claim))
        )


def kind_of(stored: str | None) -> ClaimKind | None:
    """The kind of a memory's stored reading. None for an abstraction or a memory not yet read."""
    if not stored:
        return None
    reading = Reading.from_stored("", stored)
    # A line that may as well be a person's remark is not held to the rules for logs.
    is_doubted = reading.kind is ClaimKind.LOG and reading.may_be_state
    return ClaimKind.EVENT if is_doubted else reading.kind
