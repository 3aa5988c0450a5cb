"""Cuts a long text into passages that a model can read whole."""

from bisect import bisect_left, bisect_right

from tokenizers import Tokenizer

from ebbtide.reading.wording import sentence_ends


def windows(text: str, tokenizer: Tokenizer, most_tokens: int) -> list[str]:
    spans = window_spans(text, tokenizer, most_tokens)
    if len(spans) == 1:
        return [text]
    return [passage for start, end in spans if (passage := text[start:end].strip())]


def window_spans(text: str, tokenizer: Tokenizer, most_tokens: int) -> list[tuple[int, int]]:
    """Each passage ends with a sentence where it can, and otherwise overlaps the next."""
    # No tokenizer makes more than one token of a byte, besides a mark for the start.
    if len(text.encode()) < most_tokens:
        return [(0, len(text))]
    offsets = tokenizer.encode(text, add_special_tokens=False).offsets
    starts = [start for start, _ in offsets]
    sentences = [bisect_left(starts, end) for end in sentence_ends(text)]
    words = [index for index, start in enumerate(starts) if text[start - 1 : start].isspace()]
    edges = [0, *starts[1:], len(text)]
    spans = []
    first = 0
    while first + most_tokens < len(offsets):
        earliest, latest = first + most_tokens // 2, first + most_tokens
        if last := _last_between(sentences, earliest, latest):
            following = last
        else:
            last = _last_between(words, earliest, latest) or latest
            overlap = last - most_tokens // 8
            following = _last_between(words, overlap - most_tokens // 8, overlap) or overlap
        spans.append((edges[first], edges[last]))
        first = following
    return [*spans, (edges[first], len(text))]


def _last_between(ordered: list[int], low: int, high: int) -> int | None:
    index = bisect_right(ordered, high) - 1
    return ordered[index] if index >= 0 and ordered[index] > low else None
