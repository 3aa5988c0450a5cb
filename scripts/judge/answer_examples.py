"""What the answerer is taught: whether a note answers a question, among the notes found for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from ebbtide.ingest.rules.shortlist import Neighbour, promise
from ebbtide.reading.wording import topic_words

from .adapt import UNTAGGED, Example
from .mining import Embed
from .streams import STREAMS, Line, read_stream, read_table

NEAREST = 6
# The share of the examples in which two notes are read as one, as a path of hops is.
JOINED = 0.1
# The share of the questions that also meet a note from another stream.
UNRELATED = 0.12


@dataclass(frozen=True, slots=True)
class Asked:
    question: str
    answers: list[str]
    # The nearest notes that do not answer it, the nearest first.
    others: list[str]


def questions(embed: Embed) -> Iterator[Asked]:
    for file in sorted((STREAMS / "training").glob("*.answers.tsv")):
        lines = read_stream(file.with_name(file.name.replace(".answers.", ".notes.")))
        for row in read_table(file):
            ids = set(map(int, row["lines"].split()))
            nearest = _nearest(row["question"], [x for x in lines if x.id not in ids], embed)
            yield Asked(row["question"], [x.text for x in lines if x.id in ids], nearest)


def epoch_of(
    asked: Sequence[Asked], tokenizer: Tokenizer, window: int, random: Random
) -> list[Example]:
    found = []
    for each in asked:
        answers = random.sample(each.answers, min(2, len(each.answers)))
        others = [
            random.choice(each.others[:2]),
            *([] if answers else [random.choice(each.others)]),
        ]
        others += [random.choice(asked).others[0]] if random.random() < UNRELATED else []
        for text in (*answers, *others):
            is_answer = text in answers
            if random.random() < JOINED:
                text = " ".join(random.sample([text, random.choice(each.others)], 2))
            tokens = tokenizer.encode(text, each.question).ids
            # As entailment, or as neutral.
            found.append(Example(tokens, [[UNTAGGED]], (is_answer, False, not is_answer, False)))
    return [each for each in found if len(each.tokens) <= window]


def answer_loss(logits: Tensor, allowed: Tensor, _token_logits: Tensor, _tags: Tensor) -> Tensor:
    return torch.nn.functional.cross_entropy(logits, allowed.float(), label_smoothing=0.01)


def _nearest(question: str, lines: Sequence[Line], embed: Embed) -> list[str]:
    near = [Neighbour(topic_words(x.text), float(embed(question) @ embed(x.text))) for x in lines]
    return [
        lines[at].text for at in np.argsort(promise(topic_words(question), near))[::-1][:NEAREST]
    ]
