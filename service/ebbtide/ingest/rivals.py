"""Picks the beliefs that a note is held against, and has the judge weigh each pair."""

from collections.abc import Sequence

from ebbtide.core.context import Context
from ebbtide.core.reading import statements
from ebbtide.ingest.rules.shortlist import Neighbour, shortlist
from ebbtide.models.judge.verdicts import NOT_JUDGED, Look, Relation, Verdict
from ebbtide.reading.scope import (
    Statement,
    are_one_occasion,
    is_part_of_a_log,
    may_overrule,
    share_a_scope,
)
from ebbtide_graph.ingest.lookups import Nearby


async def likely_rivals(
    context: Context, note: Statement, key: str | None, found: Sequence[Nearby], look: Look
) -> list[str]:
    """Ids, the most promising first."""
    comparable = [
        (belief, said)
        for belief, said in await possible_rivals(context, note, key, found)
        if said.reading.facts and share_a_scope(note, said)
    ]
    neighbours = [Neighbour(said.reading.topics, belief.cosine) for belief, said in comparable]
    # A late note can go straight into the history, where no second look finds its place for it.
    is_late = any(said.at > note.at for _, said in comparable)
    chosen = shortlist(note.reading.topics, neighbours, Look.SECOND if is_late else look)
    return [comparable[at][0].id for at in chosen]


async def possible_rivals(
    context: Context, note: Statement, key: str | None, found: Sequence[Nearby]
) -> list[tuple[Nearby, Statement]]:
    """Beliefs under two keys are never rivals, and a line of a log has none."""
    by_cosine = sorted(found, key=lambda each: (each.cosine, each.judged_text))
    beliefs = list({each.id: each for each in by_cosine if not (key and each.key)}.values())
    around = await statements(context.reader, beliefs)
    if is_part_of_a_log(note.reading, (each.reading for each in around)):
        return []
    return [*zip(beliefs, around, strict=True)]


async def weigh(
    context: Context, pairs: Sequence[tuple[Statement, Statement]], look: Look
) -> list[Verdict]:
    """A verdict on each (earlier, later) pair, given also who said each and when."""
    verdicts = await context.judge.compare([(x.reading, y.reading) for x, y in pairs], look)
    return [_in_context(each, *pair) for each, pair in zip(verdicts, pairs, strict=True)]


def _in_context(verdict: Verdict, earlier: Statement, later: Statement) -> Verdict:
    can_stand = are_one_occasion if verdict.relation is Relation.SAME else may_overrule
    return verdict if share_a_scope(earlier, later) and can_stand(earlier, later) else NOT_JUDGED
