"""A note as it was read: the claims that it makes, and of what kind each is."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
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

_FLAGS = ("lacks_subject", "may_be_log", "may_be_state", "is_spoken")

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Claim:
    start: int
    end: int
    kind: ClaimKind
    # It needs an earlier sentence to be understood. This is not stored.
    leans: bool = field(default=False, compare=False)
    # A state that says what someone has yet to do.
    is_task: bool = False
    # What talk would be instead, if the reader is unsure of it. This is not stored either.
    otherwise: ClaimKind | None = field(default=None, compare=False)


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
    # It was cut from a turn of a conversation.
    is_spoken: bool = False
    # Where it names a person, firm, place, host or other particular thing.
    names: tuple[Span, ...] = ()

    @classmethod
    def from_stored(cls, text: str, stored: str) -> "Reading":
        parts = json.loads(stored)
        tasks = parts.get("tasks", ())
        claims = tuple(
            Claim(int(start), int(end), ClaimKind(kind), is_task=start in tasks)
            for start, end, kind in parts["claims"]
        )
        topic = parts["topic"] and (int(parts["topic"][0]), int(parts["topic"][1]))
        if not claims:
            raise ValueError("A reading has at least one claim.")
        names = tuple((int(start), int(end)) for start, end in parts.get("names", ()))
        flags = {each: bool(parts.get(each)) for each in _FLAGS}
        return cls(text, claims, topic, names=names, **flags)

    @classmethod
    def of_talk(cls, text: str) -> "Reading":
        return cls(text, (Claim(0, len(text), ClaimKind.TALK),))

    @classmethod
    def joined(cls, parts: Sequence["Reading"]) -> "Reading":
        """One note, with a mark of omission between the parts. It has the last one's flags."""
        whole = parts[0]
        for part in parts[1:]:
            text = whole.text + OMISSION + part.text
            after = part._shifted(text, len(text) - len(part.text))
            last = replace(whole.claims[-1], end=after.claims[0].start)
            claims = (*whole.claims[:-1], last, *after.claims)
            whole = replace(after, claims=claims, names=whole.names + after.names)
        return whole

    @property
    def stored(self) -> str:
        """Positions and kinds alone, so that it holds none of the note's words."""
        claims = [(each.start, each.end, each.kind) for each in self.claims]
        extras = {each: getattr(self, each) for each in (*_FLAGS, "names")}
        extras["tasks"] = [x.start for x in self.claims if x.is_task and x.kind is ClaimKind.STATE]
        held = {name: each for name, each in extras.items() if each}
        return json.dumps({"claims": claims, "topic": self.topic, **held}, separators=(",", ":"))

    def part(self, start: int, end: int) -> "Reading":
        """A stretch of the note as a note of its own, without the space around it."""
        start += len(self.text[start:end]) - len(self.text[start:end].lstrip())
        return self._shifted(self.text[start:end].rstrip(), -start)

    def labelled(self, label: str) -> "Reading":
        """With its speaker's label in front, as part of the first claim."""
        moved = self._shifted(label + self.text, len(label))
        claims = (replace(moved.claims[0], start=0), *moved.claims[1:])
        named = ((0, len(label.rstrip(": "))),) if label else ()
        return replace(moved, claims=claims, names=named + moved.names)

    def as_talk(self) -> "Reading":
        return replace(self.of_talk(self.text), names=self.names)

    def _shifted(self, text: str, by: int) -> "Reading":
        """Moves it onto another text, and drops what falls outside that."""

        def inside(spans: Sequence[Span]) -> tuple[Span, ...]:
            return tuple((a + by, b + by) for a, b in spans if a + by >= 0 and b + by <= len(text))

        claims = (
            replace(each, start=max(0, each.start + by), end=min(len(text), each.end + by))
            for each in self.claims
        )
        return replace(
            self,
            text=text,
            claims=tuple(each for each in claims if each.start < each.end),
            topic=next(iter(inside([self.topic] if self.topic else [])), None),
            names=inside(self.names),
        )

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

    @cached_property
    def quotation(self) -> str:
        """The earlier statement that it leans on, if it was cut from a turn. Not a question."""
        context = self.text[: self.facts[0].start] if self.is_spoken and self.facts else ""
        return next((x for x in context.split(OMISSION)[:-1] if not x.endswith("?")), "")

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
        """A later clause of the topic's sentence does, and so do a pronoun and an answer."""
        if self.text.startswith(OMISSION, topic[1]):
            return True
        between = self.text[topic[0] : claim.end].strip()
        in_one_sentence = len(sentence_ends(between)) == 1
        return topic[1] <= claim.start and (
            in_one_sentence or opens_by_pointing(self.words_of(claim))
        )


def kind_of(stored: str | None) -> ClaimKind | None:
    """The kind of a memory's stored reading. None for an abstraction or a memory not yet read."""
    if not stored:
        return None
    # A long note has thousands of claims, which take a while to parse.
    for kind in JUDGED_KINDS:
        if f'"{kind}"]' in stored:
            return kind
    reading = Reading.from_stored("", stored)
    # A line that may as well be a person's remark is not held to the rules for logs.
    is_doubted = reading.kind is ClaimKind.LOG and reading.may_be_state
    return ClaimKind.EVENT if is_doubted else reading.kind
