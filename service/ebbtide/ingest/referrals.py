"""The second look's side of the language model. It leaves questions and reads answers, and never
waits for one: upkeep/consulting.py does the asking.
"""

from collections.abc import Sequence

from ebbtide.core.context import Context
from ebbtide.core.notes import Arrival
from ebbtide.ingest.rivals import possible_rivals
from ebbtide.ingest.rules.shortlist import Neighbour, shortlist
from ebbtide.models.judge.verdicts import Look, Verdict
from ebbtide.models.language_model.question import Answer, Choice
from ebbtide.models.language_model.verdicts import (
    can_be_rivals_unread,
    is_open_question,
    is_unread,
    verdict_of,
)
from ebbtide.reading.claims import Reading
from ebbtide.reading.scope import Statement
from ebbtide.reading.wording import topic_words
from ebbtide_graph.draft import Draft
from ebbtide_graph.ingest.lookups import Nearby
from ebbtide_graph.records import Edge, EdgeType, Memory, State
from ebbtide_graph.referrals import WAITING


def look_version(context: Context) -> str:
    """What a second look leaves on what it has weighed."""
    return current_versions(context)[0]


def current_versions(context: Context) -> tuple[str, ...]:
    """In order. Turning a language model on makes all due, and turning it off makes nothing due."""
    alone, referring = context.judge.version, f"{context.judge.version}+referring"
    return (referring,) if context.has_language_model else (alone, referring)


def first_version(context: Context, arrival: Arrival) -> str:
    """For a new memory. With none, it is due a second look."""
    is_due = arrival.note.judge and can_be_weighed(context, arrival.reading)
    return "" if is_due else look_version(context)


def can_be_weighed(context: Context, reading: Reading) -> bool:
    return bool(reading.facts) or (context.has_language_model and is_unread(reading))


async def unread_rivals(
    context: Context, note: Statement, key: str | None, found: Sequence[Nearby]
) -> list[str]:
    """The likeliest rivals that only a language model can weigh. Few, as each costs a request."""
    if not context.has_language_model:
        return []
    around = await possible_rivals(context, note, key, found)
    rivals = [each for each, said in around if can_be_rivals_unread(note, said)]
    neighbours = [Neighbour(topic_words(each.judged_text), each.cosine) for each in rivals]
    return [
        rivals[at].id for at in shortlist(topic_words(note.reading.text), neighbours, Look.QUICK)
    ]


class Referrals:
    """An answer stands whether or not a language model is still set."""

    def __init__(self, context: Context, draft: Draft) -> None:
        self._context = context
        self._draft = draft

    async def answered_about(self, later_id: str) -> list[Memory]:
        edges = await self._draft.edges([later_id], EdgeType.REFERRED)
        return await self._draft.load(
            each.start for each in edges if each.end == later_id and each.kind != WAITING
        )

    async def drop(self, memory_id: str) -> None:
        """For a memory whose words have changed."""
        for edge in await self._draft.edges([memory_id], EdgeType.REFERRED):
            self._draft.drop_edge(edge)

    async def final_word(
        self, pair: Sequence[Memory], said: tuple[Statement, Statement], local: Verdict
    ) -> Verdict:
        """The local verdict stands until there is an answer."""
        earlier, later = pair
        # One that has no reading is yet to have its own second look.
        if not (earlier.reading and later.reading and is_open_question(*said, local)):
            return local
        for edge in await self._draft.edges([later.id], EdgeType.REFERRED):
            is_reversed = edge.end == earlier.id and edge.kind == Choice.SAME
            if edge.start == earlier.id or is_reversed:
                if edge.kind not in list(Choice):
                    return local
                answer = Answer(Choice(edge.kind), edge.span)
                return verdict_of(answer, edge.judge_version or "", *said) or local
        if self._context.has_language_model and earlier.state is not State.RETIRED:
            # In the order of the notes, so that chains form in order.
            at = min(self._draft.now, later.last_observed_at)
            self._draft.put_edge(
                Edge(type=EdgeType.REFERRED, start=earlier.id, end=later.id, kind=WAITING, at=at)
            )
        return local
