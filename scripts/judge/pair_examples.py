"""What a judge is taught of a pair: its label, and which of the earlier note's words it ends."""

from collections.abc import Sequence

from tokenizers import Tokenizer
from torch import Tensor

from ebbtide.models.judge.verdicts import LABELS

from .adapt import UNTAGGED, Example, tag_loss
from .augment import DIFFERENT
from .labelled import Pair

SMOOTHING = 0.01


def examples(pairs: Sequence[Pair], tokenizer: Tokenizer, window: int) -> list[Example]:
    found = (_example(pair, tokenizer) for pair in pairs)
    return [each for each in found if len(each.tokens) <= window]


def pair_loss(logits: Tensor, allowed: Tensor, token_logits: Tensor, tags: Tensor) -> Tensor:
    likelihoods = logits.log_softmax(1)
    right = likelihoods.masked_fill(~allowed, -1e4).logsumexp(1)
    of_labels = -((1 - SMOOTHING) * right.mean() + SMOOTHING * likelihoods.mean())
    return of_labels + 0.5 * tag_loss(token_logits, tags)


def _example(pair: Pair, tokenizer: Tokenizer) -> Example:
    """Tokens are tagged only where something ends, so a tag answers "which?" and not "whether?"."""
    encoding = tokenizer.encode(pair.earlier, pair.later)
    starts = [pair.earlier.lower().find(each.lower()) for each in pair.ended]
    spans = [(at, at + len(each)) for at, each in zip(starts, pair.ended, strict=True) if at >= 0]
    if pair.label == "supersedes" and not spans:
        spans = [(0, len(pair.earlier))]
    tags = [
        [
            float(any(start < last <= end for start, end in spans))
            if spans and side == 0
            else UNTAGGED
        ]
        for (_, last), side in zip(encoding.offsets, encoding.sequence_ids, strict=True)
    ]
    allowed = [each != "same" if pair.label == DIFFERENT else each == pair.label for each in LABELS]
    return Example(encoding.ids, tags, allowed, pair)
