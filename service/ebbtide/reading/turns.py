"""Cuts a turn of a conversation into beliefs that can each be understood alone."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from ebbtide.reading.claims import JUDGED_KINDS, OMISSION, Claim, ClaimKind, Reading, Span
from ebbtide.reading.wording import (
    opens_by_pointing,
    points,
    sentence_ends,
    speaker_label,
    telling_words,
)

# A turn with more is a pasted text. The rest of it is still found as the turn.
MOST_BELIEFS = 32
LONGEST_QUOTATION = 240
SHORT_REPLY_WORDS = 6
# How many turns back a pronoun may reach.
TURNS_IN_REACH = 6
FENCE = "```"


@dataclass(frozen=True, slots=True, eq=False)
class Spoken:
    """A turn as it was read."""

    reading: Reading
    speaker: str


@dataclass(frozen=True, slots=True)
class Cut:
    """A belief: a turn's own words, after the earlier words that they lean on."""

    reading: Reading
    quoted: tuple[Spoken, ...] = ()


def open_question(text: str) -> str:
    """The question with which a turn ends, or all but ends."""
    ending = text[-2 * LONGEST_QUOTATION :]
    last_two = [ending[start:end].strip() for start, end in _sentences(ending)][-2:]
    asked = [each for each in last_two if each.endswith("?") and len(each) <= LONGEST_QUOTATION]
    return asked[-1] if asked else ""


def in_answer_to(question: str, text: str) -> str:
    """What the reader is given, since "30 days" is a fact only after its question."""
    return f"{question}{OMISSION}{text}" if question else text


def apart(read: Reading, question: str) -> tuple[Reading | None, Reading]:
    """The question and the turn, from the reading of both."""
    start = len(in_answer_to(question, ""))
    asked = read.part(0, len(question)).as_talk() if question else None
    turn = read.part(start, len(read.text))
    claims = tuple(replace(each, kind=each.otherwise or each.kind) for each in turn.claims)
    return asked, _without_code(replace(turn, claims=claims))


def label_for(speaker: str) -> str:
    """What opens a named speaker's beliefs, and the passages of their turns, as in "Ana: "."""
    label = f"{speaker}: "
    return label if speaker_label(label) == label else ""


def beliefs_in(turn: Spoken, asked: Reading | None, earlier: Sequence[Spoken]) -> list[Cut]:
    """`asked` is the open question of the last of the `earlier` turns."""
    cuts = []
    for start, end, leans in _runs_of_facts(turn.reading)[:MOST_BELIEFS]:
        own = turn.reading.part(start, end)
        leans = leans or _leans_unmarked(own, _before(turn.reading, start), asked)
        own = replace(own, is_spoken=True).labelled(label_for(turn.speaker))
        cuts.append(_with_context(own, start, turn, asked, earlier) if leans else Cut(own))
    return cuts


def _before(turn: Reading, start: int) -> Reading | None:
    return turn.part(0, start) if turn.text[:start].strip() else None


def _leans_unmarked(own: Reading, before: Reading | None, asked: Reading | None) -> bool:
    """A short reply leans on its question, and a pronoun on a request that names something."""
    if before is None:
        return asked is not None and len(own.text.split()) <= SHORT_REPLY_WORDS
    return points(own.text) and bool(before.names) and not before.facts


def _runs_of_facts(turn: Reading) -> list[tuple[int, int, bool]]:
    """A sentence's facts stay together, and so do those of a next one that leans on it."""
    ends = sentence_ends(turn.text)
    runs: list[tuple[int, int, bool]] = []
    for _, claims in groupby(turn.claims, lambda each: bisect_right(ends, each.start + 1)):
        facts = [each for each in claims if _is_a_fact(turn, each)]
        if not facts:
            continue
        first, end = facts[0], facts[-1].end
        leans = first.leans or opens_by_pointing(turn.words_of(first))
        if runs and runs[-1][1] == first.start and (leans or points(turn.words_of(first))):
            runs[-1] = runs[-1][0], end, runs[-1][2]
        else:
            runs.append((first.start, end, leans))
    return runs


def _is_a_fact(turn: Reading, claim: Claim) -> bool:
    """Of a language that it cannot read, the service can tell only a question."""
    words = turn.words_of(claim)
    may_be_one = claim.kind is ClaimKind.FOREIGN and not words.endswith(("?", "\uff1f"))
    return (claim.kind in JUDGED_KINDS or may_be_one) and any(map(str.isalnum, words))


def _with_context(
    own: Reading, start: int, turn: Spoken, asked: Reading | None, earlier: Sequence[Spoken]
) -> Cut:
    parts: list[tuple[Reading, Spoken]] = []
    opening = own.words_of(own.claims[0]).removeprefix(label_for(turn.speaker))
    if (
        (start and points(own.text))
        or not asked
        or opens_by_pointing(opening)
        or points(asked.text)
    ):
        before = [(opened, turn)] if (opened := _before(turn.reading, start)) else []
        before += [(x.reading, x) for x in reversed(earlier) if x.speaker == turn.speaker]
        found = ((sentence, said) for text, said in before for sentence in _antecedents(text))
        parts += [antecedent] if (antecedent := next(found, None)) else []
    if asked:
        parts.insert(len(parts) if parts and parts[0][1] is not turn else 0, (asked, earlier[-1]))
    reading = Reading.joined([*(each.as_talk() for each, _ in parts), own])
    # So that the facts keep their context when they come apart.
    topic = (0, len(reading.text) - len(OMISSION + own.text)) if parts else own.topic
    quoted = tuple(dict.fromkeys(said for _, said in parts))
    return Cut(replace(reading, topic=topic), quoted)


def _antecedents(text: Reading) -> Iterator[Reading]:
    """The sentences that a pronoun could mean, the likeliest first."""
    sentences = [text.part(*span) for span in _sentences(text.text)[-3:]]
    sentences.reverse()
    for each in sorted(sentences, key=lambda x: not (x.facts or x.names)):
        has_a_subject = bool(each.names) or len(telling_words(each.text)) >= 2
        stands_alone = each.names or not (each.claims[0].leans or opens_by_pointing(each.text))
        if has_a_subject and stands_alone and len(each.text) <= LONGEST_QUOTATION:
            yield each


def _without_code(turn: Reading) -> Reading:
    """Pasted code states nothing, whatever it looks like."""
    fences, at = [], turn.text.find(FENCE)
    while at >= 0:
        fences.append(at)
        at = turn.text.find(FENCE, at + len(FENCE))

    def is_code(claim: Claim) -> bool:
        return bisect_right(fences, claim.start) % 2 == 1 or FENCE in turn.words_of(claim)

    claims = (replace(x, kind=ClaimKind.TALK) if is_code(x) else x for x in turn.claims)
    return replace(turn, claims=tuple(claims)) if fences else turn


def _sentences(text: str) -> list[Span]:
    return [(a, b) for a, b in pairwise([0, *sentence_ends(text)]) if text[a:b].strip()]
