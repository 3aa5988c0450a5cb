"""What the reader is taught of a note: each token's kind, and where claims and topics lie."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

import torch
from tokenizers import Tokenizer
from torch import Tensor

from ebbtide.models.reader import KINDS

from .adapt import UNTAGGED, Example, tag_loss
from .labelled import TRAINING, read_pairs
from .streams import LabelledClaim, Line, read_table

FOREIGN = Path(__file__).with_name("foreign.tsv")
SUBJECTLESS = Path(__file__).with_name("subjectless.tsv")
# Streams hold many more plain states than the reader needs.
PLAIN_STATES_KEPT = 0.5
PLAIN_WORDS = 7
_SPEAKERS = ("Ines", "Tobias", "Priya", "Kwame", "Mei", "Oskar", "Farah", "Lucia", "User")


def epoch_of(
    lines: Sequence[Line], tokenizer: Tokenizer, window: int, random: Random
) -> list[Example]:
    subjectless = {row["text"]: row["subjectless"] == "yes" for row in read_table(SUBJECTLESS)}
    # A stream's line that opens as those do may have no subject either, and has no label.
    openings = {text.split()[0].lower() for text, lacks in subjectless.items() if lacks}
    known = [
        *((_whole(text, "state"), float(lacks)) for text, lacks in 2 * [*subjectless.items()]),
        *((_whole(row["text"], "foreign"), UNTAGGED) for row in read_table(FOREIGN)),
        *(
            (each, UNTAGGED if each.text.split()[0].lower() in openings else 0.0)
            for each in _varied(lines, random)
        ),
    ]
    found = (_example(_restyled(line, random), lacks, tokenizer) for line, lacks in known)
    return [each for each in found if len(each.tokens) <= window]


def plain_states() -> list[Line]:
    """Short notes that a later one replaced, which the streams have too few of."""
    pairs = read_pairs(TRAINING.glob("*.tsv"))
    texts = {
        text
        for pair in pairs
        if pair.label == "supersedes" and pair.kind in ("value", "antonym", "negation")
        for text in (pair.earlier, pair.later)
    }
    return [_whole(each, "state") for each in 2 * sorted(texts) if len(each.split()) <= PLAIN_WORDS]


def reader_loss(_logits: Tensor, _allowed: Tensor, token_logits: Tensor, tags: Tensor) -> Tensor:
    kinds = len(KINDS)
    known = tags[..., 0] != UNTAGGED
    of_kinds = torch.nn.functional.cross_entropy(
        token_logits[known][:, :kinds], tags[known][:, :kinds], label_smoothing=0.01
    )
    begins, topic, subjectless = (
        tag_loss(token_logits[..., at], tags[..., at]) for at in range(kinds, kinds + 3)
    )
    return of_kinds + 6 * begins + 2 * topic + 0.5 * subjectless


def _joined(lines: Sequence[Line]) -> Line:
    whole = lines[0]
    for line in lines[1:]:
        shifted = _prefixed(line, f"{whole.text} ")
        whole = replace(shifted, claims=whole.claims + shifted.claims, topic=whole.topic)
    return whole


def _varied(lines: Sequence[Line], random: Random) -> Iterator[Line]:
    talk = [x for x in lines if x.source == "user" and not x.facts and x.text[-1] in ".!?"]
    for line, following in zip(lines, [*lines[1:], lines[0]], strict=True):
        kinds = [each.kind for each in line.claims]
        is_prose = "log" not in (kinds[0], following.claims[0].kind) and line.text[-1] in ".!?"
        if is_prose and random.random() < 0.08:
            yield _joined([line, following])
        elif (
            is_prose and line.facts and line.text.startswith(("I", "My ")) and random.random() < 0.3
        ):
            # A fact is still one in the middle of small talk.
            yield _joined(random.sample([line, *random.sample(talk, 2)], 3))
        elif kinds != ["state"] or random.random() < PLAIN_STATES_KEPT:
            yield line


def _restyled(line: Line, random: Random) -> Line:
    style = random.random()
    if style < 0.06 and line.text.isascii():
        return replace(line, text=line.text.lower())
    if style < 0.14:
        return replace(line, text=line.text.rstrip("."))
    if style < 0.5 and line.text.startswith(("I ", "I'", "My ")):
        spoken = _prefixed(line, f"{random.choice(_SPEAKERS)}: ")
        return replace(spoken, claims=(replace(spoken.claims[0], start=0), *spoken.claims[1:]))
    return line


def _prefixed(line: Line, opening: str) -> Line:
    by = len(opening)
    return replace(
        line,
        text=opening + line.text,
        claims=tuple(replace(x, start=x.start + by, end=x.end + by) for x in line.claims),
        topic=line.topic and (line.topic[0] + by, line.topic[1] + by),
    )


def _whole(text: str, kind: str) -> Line:
    claims = (LabelledClaim(0, len(text), kind, None),)
    return Line(id=0, days_ago=0, source="", text=text, claims=claims)


def _example(line: Line, subjectless: float, tokenizer: Tokenizer) -> Example:
    """The opening marker carries the one tag that is about the whole note."""
    encoding = tokenizer.encode(line.text)
    blank = [UNTAGGED] * (len(KINDS) + 2)
    tags, previous = [[*blank, subjectless]], line.claims[0]
    for _, last in encoding.offsets[1:-1]:
        claim = next((each for each in line.claims if last <= each.end), line.claims[-1])
        # Writers marked a topic only where they saw the need, so its absence proves nothing.
        topic = float(line.topic[0] < last <= line.topic[1]) if line.topic else UNTAGGED
        kind = [float(each == claim.kind) for each in KINDS]
        tags.append([*kind, float(claim is not previous), topic, UNTAGGED])
        previous = claim
    return Example(encoding.ids, [*tags, [*blank, UNTAGGED]])
