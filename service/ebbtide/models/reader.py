"""Cuts notes into claims, with a network that tags each token."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby, islice, pairwise
from pathlib import Path

import numpy as np

from ebbtide.models.catalogue import READER
from ebbtide.models.cores import CORES, spread
from ebbtide.models.loading import load
from ebbtide.models.network import softmax
from ebbtide.models.worker import ModelWorker
from ebbtide.reading.claims import Claim, ClaimKind, Reading, Span
from ebbtide.reading.windows import window_spans
from ebbtide.reading.wording import sentence_ends
from ebbtide_graph.records import Vector

KINDS = list(ClaimKind)
# The outputs that follow those for the kinds. LACKS_SUBJECT counts only on the opening marker.
OUTPUTS = len(KINDS) + 7
BEGINS, TOPIC, LACKS_SUBJECT, NAME, NAME_BEGINS, TASK, LEANS = range(len(KINDS), OUTPUTS)
# Codes and abbreviations look foreign to the network, so those odds count too.
MAY_BE_LOG = 0.012
MAY_BE_STATE = 0.025
# Below even odds, since two facts that are read as one can only be disputed together.
BEGINS_FROM = -1.0
# In a conversation a fact that is missed costs more than a remark that is kept.
MAY_BE_FACT = 0.1
_FACTS = (ClaimKind.STATE, ClaimKind.EVENT)
_SET_ASIDE = (ClaimKind.TALK, ClaimKind.TENTATIVE, ClaimKind.LOG)
# Leaves room for the markers, and for a word that splits otherwise at a window's edge.
WINDOW_TOKENS = READER.window - 8

# Where each token lies in its text, and its outputs.
Tags = tuple[list[Span], Vector]


class LocalReader:
    def __init__(self, cache: Path) -> None:
        self._network = load(READER, cache)
        self._worker = ModelWorker[str, Tags](
            "reader", lambda texts: spread(self._tag, texts), batch_size=2 * CORES
        )

    async def read(self, texts: Sequence[str]) -> list[Reading]:
        windows = {
            text: window_spans(text, self._network.tokenizer, WINDOW_TOKENS) for text in texts
        }
        pieces = [text[start:end] for text, spans in windows.items() for start, end in spans]
        tags = iter(await self._worker.submit(pieces))
        readings = {
            text: _reading(text, spans, list(islice(tags, len(spans))))
            for text, spans in windows.items()
        }
        return [readings[text] for text in texts]

    def _tag(self, text: str) -> Tags:
        encoding = self._network.tokenizer.encode(text)
        encoding.truncate(READER.window)
        return encoding.offsets, self._network.run(encoding)[1]


def _reading(text: str, windows: Sequence[Span], tags: Sequence[Tags]) -> Reading:
    spans: list[Span] = []
    rows: list[Vector] = []
    begins = []
    read_to = 0
    length = len(text.rstrip())
    sentence_starts = [end for end in sentence_ends(text) if end < length]
    for (shift, window_end), (offsets, outputs) in zip(windows, tags, strict=True):
        begins.append(len(rows))
        for (start, end), row in zip(offsets[1:-1], outputs[1:-1], strict=True):
            if shift + end > read_to:
                if row[BEGINS] > BEGINS_FROM and text[shift + start : shift + start + 1].isspace():
                    begins.append(len(rows))
                spans.append((shift + start, shift + end))
                rows.append(row)
        read_to = window_end
    if not rows or not any(map(str.isalnum, text)):
        return Reading(text, (Claim(0, len(text), ClaimKind.TALK),))
    table = np.array(rows)
    token_ends = [end for _, end in spans]
    begins += (bisect_right(token_ends, each) for each in sentence_starts)
    edges = [0, *(start for start, _ in spans[1:]), len(text)]
    claims = tuple(
        _claim(edges[first], edges[last], table[first:last])
        for first, last in pairwise(sorted({*begins, len(rows)}))
    )
    topic = _topic(text, spans, table[:, TOPIC]) if len(claims) > 1 else None
    odds = _odds(table)
    is_set_aside = len(claims) == 1 and claims[0].kind in _SET_ASIDE
    return Reading(
        text,
        claims,
        topic,
        lacks_subject=bool(tags[0][1][0, LACKS_SUBJECT] > 0),
        may_be_log=odds[ClaimKind.LOG] + odds[ClaimKind.FOREIGN] >= MAY_BE_LOG,
        may_be_state=is_set_aside and odds[ClaimKind.STATE] >= MAY_BE_STATE,
        names=tuple(_names(text, spans, table)),
    )


def _claim(start: int, end: int, rows: Vector) -> Claim:
    odds = _odds(rows)
    kind, likeliest_fact = _likeliest(odds), max(_FACTS, key=odds.__getitem__)
    leans, is_task = (rows[:, [LEANS, TASK]].mean(0) > 0).tolist()
    may_be_fact = kind not in _FACTS and sum(odds[each] for each in _FACTS) >= MAY_BE_FACT
    otherwise = likeliest_fact if may_be_fact else None
    return Claim(
        start, end, kind, leans, is_task and ClaimKind.STATE in (kind, otherwise), otherwise
    )


def _names(text: str, spans: Sequence[Span], table: Vector) -> list[Span]:
    """The tokens of one word stand or fall together, so no name is part of a word."""
    firsts = [
        at
        for at, (start, _) in enumerate(spans)
        if not (at and start and text[start - 1 : start + 1].replace("_", "a").isalnum())
    ]
    names: list[Span] = []
    is_open = False
    for first, last in pairwise([*firsts, len(spans)]):
        start, end = spans[first][0], spans[last - 1][1]
        is_spaced = text[start : start + 1].isspace()
        is_name = table[first:last, NAME].mean() > 0
        if is_name and is_open and not (is_spaced and table[first, NAME_BEGINS] > 0):
            names[-1] = names[-1][0], end
        elif is_name:
            names.append((start + is_spaced, end))
        is_open = is_name
    return [(start, end) for start, end in names if any(map(str.isalnum, text[start:end]))]


def _odds(rows: Vector) -> dict[ClaimKind, float]:
    return dict(zip(KINDS, softmax(rows[:, : len(KINDS)]).mean(0).tolist(), strict=True))


def _likeliest(odds: dict[ClaimKind, float]) -> ClaimKind:
    """A log line is an event too, so the two do not split their vote against the other kinds."""
    happenings = ClaimKind.EVENT, ClaimKind.LOG
    together = sum(odds[each] for each in happenings)
    return max(odds, key=lambda kind: (together if kind in happenings else odds[kind], odds[kind]))


def _topic(text: str, spans: Sequence[Span], logits: Vector) -> Span | None:
    """The first run of tagged tokens, widened to whole words."""
    for is_topic, tokens in groupby(range(len(spans)), lambda at: logits[at] > 0):
        if is_topic:
            run = list(tokens)
            start, end = spans[run[0]][0], spans[run[-1]][1]
            while end < len(text) and text[end].isalnum():
                end += 1
            return text.rfind(" ", 0, start + 1) + 1, end
    return None
