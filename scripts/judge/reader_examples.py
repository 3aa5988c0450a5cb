"""What the reader is taught of a note: each token's kind, and where claims and names lie."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

import torch
from tokenizers import Tokenizer
from torch import Tensor

from ebbtide.models.reader import (
    BEGINS,
    KINDS,
    LACKS_SUBJECT,
    LEANS,
    NAME,
    NAME_BEGINS,
    OUTPUTS,
    TASK,
    TOPIC,
)
from ebbtide.reading.turns import in_answer_to

from .adapt import UNTAGGED, Example, tag_loss
from .conversations import question_before
from .labelled import TRAINING, read_pairs
from .streams import LabelledClaim, Line, read_table

FOREIGN = Path(__file__).with_name("foreign.tsv")
NAMES = Path(__file__).with_name("names.tsv")
SUBJECTLESS = Path(__file__).with_name("subjectless.tsv")
# Streams hold many more plain states than the reader needs.
PLAIN_STATES_KEPT = 0.5
PLAIN_WORDS = 7
ASSISTANTS_KEPT = 0.35
_WEIGHTS = {BEGINS: 6, TOPIC: 2, LACKS_SUBJECT: 0.5, NAME: 3, NAME_BEGINS: 2, TASK: 1.5, LEANS: 1}
_SPEAKERS = ("Ines", "Tobias", "Priya", "Kwame", "Mei", "Oskar", "Farah", "Lucia", "User")


def epoch_of(
    lines: Sequence[Line], tokenizer: Tokenizer, window: int, random: Random
) -> list[Example]:
    subjectless = {row["text"]: row["subjectless"] == "yes" for row in read_table(SUBJECTLESS)}
    # A stream's line that opens as those do may have no subject either, and has no label.
    openings = {text.split()[0].lower() for text, lacks in subjectless.items() if lacks}
    known = [
        *((_whole(text, "state"), float(lacks)) for text, lacks in 2 * [*subjectless.items()]),
        *((_named(row["text"], row["kind"]), UNTAGGED) for row in read_table(NAMES)),
        *((_whole(row["text"], "foreign"), UNTAGGED) for row in read_table(FOREIGN)),
        *(
            (each, UNTAGGED if each.text.split()[0].lower() in openings else 0.0)
            for each in _varied(lines, random)
        ),
    ]
    found = (_example(_restyled(line, random), lacks, tokenizer) for line, lacks in known)
    return [each for each in found if len(each.tokens) <= window]


def as_read(stream: Sequence[Line]) -> list[Line]:
    """A reply comes after its question, as in a conversation. With a fact it comes alone too."""
    lines = []
    for line in stream:
        question = question_before(stream, line)
        if question:
            lines.append(_after(question, stream[line.id - 2], line))
        if not question or (line.facts and line.id % 2):
            lines.append(line)
    return lines


def _after(question: str, asking: Line, line: Line) -> Line:
    reply, at = _prefixed(line, in_answer_to(question, "")), asking.text.rfind(question)
    asked = LabelledClaim(0, reply.claims[0].start, "talk", None, False, False)
    named = [(a - at, b - at) for a, b in asking.names or () if at <= a < at + len(question)]
    names = None if reply.names is None else (*named, *reply.names)
    return replace(reply, claims=(asked, *reply.claims), names=names)


def _named(marked: str, kind: str) -> Line:
    text, *rest = marked.split("⟦")
    names = []
    for name, _, after in (each.partition("⟧") for each in rest):
        names.append((len(text), len(text) + len(name)))
        text += name + after
    # Their claims were not marked, so only a short one is taken to be a single claim.
    return replace(_whole(text, kind if len(text.split()) <= 12 else ""), names=tuple(names))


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
        token_logits[known][:, :kinds],
        tags[known][:, :kinds],
        label_smoothing=0.01,
        reduction="sum",
    ) / known.sum().clamp(min=1)
    of_tags = (x * tag_loss(token_logits[..., at], tags[..., at]) for at, x in _WEIGHTS.items())
    return sum(of_tags, of_kinds)


def _joined(lines: Sequence[Line]) -> Line:
    whole = lines[0]
    for line in lines[1:]:
        shifted = _prefixed(line, f"{whole.text} ")
        names = (
            None if whole.names is None or shifted.names is None else whole.names + shifted.names
        )
        whole = replace(
            shifted, claims=whole.claims + shifted.claims, topic=whole.topic, names=names
        )
    return whole


def _varied(lines: Sequence[Line], random: Random) -> Iterator[Line]:
    talk = [x for x in lines if x.source == "user" and not x.facts and x.text[-1] in ".!?"]
    talk = [each for each in talk if in_answer_to("?", "") not in each.text]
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
        elif line.source == "assistant" and not line.facts:
            yield from [line] if random.random() < ASSISTANTS_KEPT else []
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
        claims = (replace(spoken.claims[0], start=0), *spoken.claims[1:])
        return replace(spoken, claims=claims, names=None)
    return line


def _prefixed(line: Line, opening: str) -> Line:
    by = len(opening)
    return replace(
        line,
        text=opening + line.text,
        claims=tuple(replace(x, start=x.start + by, end=x.end + by) for x in line.claims),
        topic=line.topic and (line.topic[0] + by, line.topic[1] + by),
        names=line.names and tuple((start + by, end + by) for start, end in line.names),
    )


def _whole(text: str, kind: str) -> Line:
    claims = (LabelledClaim(0, len(text), kind, None),)
    return Line(id=0, days_ago=0, source="", text=text, claims=claims)


def _example(line: Line, subjectless: float, tokenizer: Tokenizer) -> Example:
    """The opening marker carries the one tag that is about the whole note."""
    encoding = tokenizer.encode(line.text)
    tags = [[UNTAGGED] * OUTPUTS for _ in encoding.ids]
    tags[0][LACKS_SUBJECT] = subjectless
    previous, previous_name = line.claims[0], None
    for row, (_, last) in zip(tags[1:-1], encoding.offsets[1:-1], strict=True):
        claim = next((each for each in line.claims if last <= each.end), line.claims[-1])
        if claim.kind:
            row[: len(KINDS)] = [float(each == claim.kind) for each in KINDS]
            row[BEGINS] = float(claim is not previous)
        # Writers marked a topic only where they saw the need, so its absence proves nothing.
        if line.topic:
            row[TOPIC] = float(line.topic[0] < last <= line.topic[1])
        name = next((each for each in line.names or () if each[0] < last <= each[1]), None)
        if line.names is not None:
            row[NAME] = float(name is not None)
            row[NAME_BEGINS] = float(name != previous_name) if name else UNTAGGED
        if claim.kind == "state" and claim.is_task is not None:
            row[TASK] = float(claim.is_task)
        # Outside a conversation, a note's first claim has nothing to lean on.
        leans = False if not line.thread and claim is line.claims[0] else claim.leans
        if claim in line.facts and leans is not None:
            row[LEANS] = float(leans)
        previous, previous_name = claim, name
    return Example(encoding.ids, tags)
