"""Cuts a long text into passages that a model can read whole."""

import re
from bisect import bisect_left, bisect_right

from tokenizers import Tokenizer

_SENTENCE_END = re.compile(r"[.!?]\s+|[\n\u3002\uff01\uff1f]")


def windows(text: str, tokenizer: Tokenizer, most_tokens: int) -> list[str]:
    """Each passage ends with a sentence where it can, and otherwise overlaps the next."""
    # No tokenizer makes more than one token of a byte, besides a mark for the start.
    if len(text.encode()) < most_tokens:
        return [text]
    offsets = tokenizer.encode(text, add_special_tokens=False).offsets
    if len(offsets) <= most_tokens:
        return [text]
    starts = [start for start, _ in offsets]
    sentences = [bisect_left(starts, end.end()) for end in _SENTENCE_END.finditer(text)]
    words = [index for index, start in enumerate(starts) if text[start - 1 : start].isspace()]
    edges = [0, *starts[1:], len(text)]
    passages = []
    first = 0
    while first + most_tokens < len(offsets):
        earliest, latest = first + most_tokens // 2, first + most_tokens
        if last := _last_between(sentences, earliest, latest):
            following = last
        else:
            last = _last_between(words, earliest, latest) or latest
            overlap = last - most_tokens // 8
            following = _last_between(words, overlap - most_tokens // 8, overlap) or overlap
        passages.append(text[edges[first] : edges[last]])
        first = following
    passages.append(text[edges[first] :])
    return [passage.strip() for passage in passages if passage.strip()]


def _last_between(ordered: list[int], low: int, high: int) -> int | None:
    index = bisect_right(ordered, high) - 1
    return ordered[index] if index >= 0 and ordered[index] > low else None
