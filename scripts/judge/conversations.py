"""A labelled chat as the service meets it: cut into beliefs, each with what it leans on."""

from collections.abc import Sequence
from dataclasses import replace

from ebbtide.reading.claims import Claim, ClaimKind, Reading
from ebbtide.reading.turns import TURNS_IN_REACH, Spoken, beliefs_in, open_question

from .mining import Embed
from .streams import LabelledClaim, Line


def question_before(stream: Sequence[Line], line: Line) -> str:
    before = stream[line.id - 2]
    is_reply = line.thread and before.thread == line.thread and before.source != line.source
    return open_question(before.text) if is_reply and line.source != "assistant" else ""


def as_beliefs(stream: Sequence[Line], embed: Embed) -> list[Line]:
    """Labels name a whole turn as what ends a fact, so its belief nearest to the fact is taken."""
    cut = [(line, belief) for line in stream for belief in _beliefs(stream, line)]
    beliefs = [replace(belief, id=number) for number, (_, belief) in enumerate(cut, 1)]
    of_line: dict[int | None, list[Line]] = {line.id: [] for line in stream} | {None: []}
    for (line, _), belief in zip(cut, beliefs, strict=True):
        of_line[line.id].append(belief)

    def nearest(belief: Line, line_id: int | None) -> int | None:
        found = sorted(of_line[line_id], key=lambda x: float(embed(x.text) @ embed(belief.text)))
        return found[-1].id if found else None

    relabelled: list[Line] = []
    for (line, _), belief in zip(cut, beliefs, strict=True):
        enders = {x.ended_by: nearest(belief, x.ended_by) for x in belief.claims}
        touched = {*line.unsure, line.repeats} | {
            earlier.id for earlier in stream if any(x.ended_by == line.id for x in earlier.claims)
        }
        sure = {x.id for x in relabelled if any(y.ended_by == belief.id for y in x.claims)}
        relabelled.append(
            replace(
                belief,
                claims=tuple(replace(x, ended_by=enders[x.ended_by]) for x in belief.claims),
                unsure=frozenset({x.id for each in touched for x in of_line[each]} - sure),
            )
        )
    return relabelled


def _beliefs(stream: Sequence[Line], line: Line) -> list[Line]:
    if line.source == "assistant" or line.repeats:
        return []
    earlier = [_spoken(x) for x in stream[: line.id - 1] if x.thread == line.thread]
    question = question_before(stream, line)
    asked = Reading.of_talk(question) if question else None
    ends = {line.text[x.start : x.end].strip(): x.ended_by for x in line.facts}
    return [
        Line(
            id=line.id,
            days_ago=line.days_ago,
            source=line.source,
            text=cut.reading.text,
            claims=tuple(
                LabelledClaim(x.start, x.end, x.kind, ends.get(cut.reading.words_of(x)))
                for x in cut.reading.claims
            ),
        )
        for cut in beliefs_in(_spoken(line), asked, earlier[-TURNS_IN_REACH:])
    ]


def _spoken(line: Line) -> Spoken:
    claims = tuple(Claim(x.start, x.end, ClaimKind(x.kind), bool(x.leans)) for x in line.claims)
    return Spoken(Reading(line.text, claims, names=line.names or ()), line.source)
