"""Labelled pairs from streams: each line, with the beliefs that would be on its shortlist."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from random import Random

import numpy as np

from ebbtide.ingest.rules.shortlist import Neighbour, promise
from ebbtide.models.embedder import default_encoder
from ebbtide.reading.wording import topic_words
from ebbtide.settings import Settings
from ebbtide_graph.records import Vector

from .labelled import Pair
from .streams import Line

Embed = Callable[[str], Vector]


def embedder() -> Embed:
    encode = default_encoder(Settings().cache).encode

    @cache
    def embed(text: str) -> Vector:
        [vector] = encode([text])
        return vector / float(np.linalg.norm(vector))

    return embed


def mined(stream: Sequence[Line], embed: Embed, most: int) -> Iterator[Pair]:
    """Every change and repeat, and the `most` likeliest candidates that are neither."""
    for line in stream:
        beliefs = [each for each in stream[: line.id - 1] if _stands(each, line)]
        if not line.facts or not beliefs:
            continue
        texts = [line.text, *(line.text[each.start : each.end].strip() for each in line.facts)]
        vectors = np.array([embed(text) for text in texts])
        near = [
            Neighbour(topic_words(x.text), float((vectors @ embed(x.text)).max())) for x in beliefs
        ]
        for rank, at in enumerate(np.argsort(promise(topic_words(line.text), near))[::-1]):
            pair = _labelled(beliefs[at], line)
            # Two people's own facts are compatible for a reason that the texts do not show.
            is_one_voice = beliefs[at].source == line.source
            if pair.label != "compatible" or (rank < most and is_one_voice):
                yield pair
            if pair.label == "supersedes":
                repeats = (x for x in stream[: line.id - 1] if x.repeats == beliefs[at].id)
                yield from (replace(pair, earlier=each.text) for each in repeats)


def varied(pair: Pair, others: Sequence[Pair], random: Random) -> Pair:
    """Sometimes sets one of the notes beside another fact, as a longer note would."""
    roll, other = random.random(), random.choice(others).earlier
    if pair.label == "same" and roll > 0.5:
        return replace(pair, earlier=pair.later, later=pair.earlier)
    if roll > 0.14 or len(pair.earlier + pair.later + other) > 330:
        return pair
    label = "compatible" if pair.label == "same" else pair.label
    if roll < 0.07:
        return replace(pair, label=label, later=_beside(pair.later, other, random))
    return replace(
        pair,
        label="partial" if label == "supersedes" else label,
        earlier=_beside(pair.earlier, other, random),
        ended=(pair.earlier.rstrip("."),) if label == "supersedes" else pair.ended,
    )


def _beside(note: str, other: str, random: Random) -> str:
    first, second = random.sample([note, other], 2)
    return f"{first if first[-1] in '.!?' else first + '.'} {second}"


def _stands(belief: Line, line: Line) -> bool:
    """A line that is already replaced in part is left out, since its text no longer holds."""
    is_whole = all(not each.ended_by or each.ended_by >= line.id for each in belief.facts)
    return bool(belief.facts) and is_whole and not belief.repeats and belief.id not in line.unsure


def _labelled(belief: Line, line: Line) -> Pair:
    ended = [each for each in belief.facts if each.ended_by == line.id]
    if not ended:
        label = "same" if line.repeats == belief.id else "compatible"
    else:
        label = "supersedes" if len(ended) == len(belief.facts) else "partial"
    words = tuple(belief.text[each.start : each.end].strip() for each in ended)
    return Pair(label, "stream", belief.text, line.text, words)
