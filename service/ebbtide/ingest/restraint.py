"""Holds the judge back by what a namespace has shown, or its callers have said."""

from dataclasses import dataclass, replace
from datetime import timedelta

from ebbtide.beliefs.changes import Cause
from ebbtide.beliefs.rules.disputes import STRONG_FROM, Hold, hold_by_policy
from ebbtide.core.context import Context
from ebbtide.core.reading import statements
from ebbtide.models.judge.verdicts import NOT_JUDGED, Look, Relation, Verdict
from ebbtide.reading.details import differ_only_in_figures
from ebbtide.reading.repeats import normalised
from ebbtide.reading.scope import Statement
from ebbtide.reading.wording import topic_words
from ebbtide_graph.beliefs.chains import drafted_chain
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import EdgeType, Memory, State

STRAIGHT_BACK = timedelta(days=3)
# Lower than the bar for a merge, since taking a note for a repeat here loses nothing.
SAYS_IT_AGAIN = 0.5


@dataclass(frozen=True, slots=True)
class Ruling:
    verdict: Verdict
    # Why a retirement became a dispute.
    hold: Hold | None = None
    # The note repeats one that a caller said is true beside this memory.
    is_excepted: bool = False


async def restrained(
    context: Context, draft: Draft, memory: Memory, note: Statement, verdict: Verdict
) -> Ruling:
    """What may be done on a verdict about a memory and a note."""
    if verdict.relation is Relation.COMPATIBLE:
        return Ruling(verdict)
    if memory.document is not None:
        # A piece is never merged, and a mere suspicion is no reason to question a document.
        is_conflict = verdict.relation is not Relation.SAME and verdict.confidence >= STRONG_FROM
        if not is_conflict:
            return Ruling(NOT_JUDGED)
    text = note.reading.text
    exceptions = await draft.edges([memory.id], EdgeType.KEPT_APART)
    partners = await draft.load(edge.other_end(memory.id) for edge in exceptions)
    is_like_a_partner = any(_is_more_like(text, each, memory) for each in partners)
    if verdict.relation is Relation.SAME:
        may_merge = verdict.confidence >= draft.policy.merge_bar and not is_like_a_partner
        return Ruling(verdict if may_merge else NOT_JUDGED)
    for partner in partners:
        is_believed = partner.state_at(draft.now) is not State.RETIRED
        if is_believed and await _says_again(context, partner.judged_text, text):
            return Ruling(NOT_JUDGED, is_excepted=True)
    if memory.document is not None:
        return held(verdict, Hold.DOCUMENT)
    if verdict.relation is Relation.DISPUTES:
        return Ruling(verdict)
    if is_like_a_partner:
        return held(verdict, Hold.KEPT_APART)
    if await _came_straight_back(context, draft, memory, note):
        return held(verdict, Hold.CAME_BACK)
    hold = hold_by_policy(draft.policy, verdict.confidence)
    return held(verdict, hold) if hold else Ruling(verdict)


def held(verdict: Verdict, hold: Hold) -> Ruling:
    return Ruling(replace(verdict, relation=Relation.DISPUTES), hold)


def _is_more_like(text: str, partner: Memory, memory: Memory) -> bool:
    """By the words that tell the two apart."""
    said, theirs, its = map(topic_words, (text, partner.judged_text, memory.judged_text))
    return len(said & theirs - its) > len(said & its - theirs)


async def _says_again(context: Context, earlier: str, later: str) -> bool:
    is_exact = normalised(earlier) == normalised(later)
    return is_exact or await context.judge.sameness(earlier, later) >= SAYS_IT_AGAIN


async def _came_straight_back(
    context: Context, draft: Draft, memory: Memory, note: Statement
) -> bool:
    """Whether the note says what this memory has only just retired, and the two could both hold."""
    is_in_order = memory.valid_to is None and memory.last_observed_at <= note.at
    if not is_in_order or note.at - memory.valid_from > STRAIGHT_BACK:
        return False
    lost = await _retired_by_the_judge(context, draft, memory, note.reading.text)
    if lost is None or await _is_vouched_for(draft, memory):
        return False
    # Another figure in the same words is a setting that moved, unless the two keep taking turns.
    if differ_only_in_figures(memory.judged_text, note.reading.text) and not (
        note.at - lost.valid_from <= STRAIGHT_BACK
        and await _retired_by_the_judge(context, draft, lost, memory.judged_text)
    ):
        return False
    return await _could_both_hold(context, memory, note)


async def _retired_by_the_judge(
    context: Context, draft: Draft, successor: Memory, text: str
) -> Memory | None:
    """The belief that the successor replaced, if it or one of its facts says what the text does."""
    pointers = await draft.edges([successor.id], EdgeType.RETIRED_BY)
    ids = [x.start for x in pointers if x.end == successor.id and x.kind == Cause.JUDGE]
    replaced = await draft.load(ids)
    for memory, said in zip(replaced, await statements(context.reader, replaced), strict=True):
        for earlier in dict.fromkeys(
            [said.reading.text, *map(said.reading.words_of, said.reading.facts)]
        ):
            if await _says_again(context, earlier, text):
                return memory
    return None


async def _is_vouched_for(draft: Draft, memory: Memory) -> bool:
    """Whether a caller has said that the beliefs of its chain replace each other."""
    ids = [each.id for each in await drafted_chain(draft, [memory.id])]
    pointers = await draft.store.edges(draft.namespace, ids, [EdgeType.RETIRED_BY])
    return any(x.confirmed or x.kind in (Cause.CALLER, Cause.SUPERSEDES) for x in pointers)


async def _could_both_hold(context: Context, memory: Memory, note: Statement) -> bool:
    """Two suppliers no longer conflict once one is said to hold "as well". On and off still do."""
    [earlier] = await statements(context.reader, [memory])
    [added] = await context.reader.read([f"{note.reading.text.rstrip('.! ')} as well."])
    # The small network gives way to "as well" whatever is said, and this is seldom asked.
    [verdict] = await context.judge.compare([(earlier.reading, added)], Look.SECOND)
    return verdict.relation is Relation.COMPATIBLE
