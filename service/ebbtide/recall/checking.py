"""Asks the answerer whether the best matches answer the question, or are only near it."""

from collections.abc import Sequence

from ebbtide.core.context import Context
from ebbtide.recall.rules import talk
from ebbtide.recall.rules.query import Query
from ebbtide.recall.rules.ranking import by_total
from ebbtide.recall.rules.relevance import Answer

# Beliefs and talk that are read, at most, before a question counts as unanswered.
BELIEFS_READ = 4
TALK_READ = 2
# As logs of the odds. The first is low, since a true answer marked weak is the worse mistake.
MAY_ANSWER = -1.0
ANSWERS = 0.5


async def check(context: Context, query: Query, answers: Sequence[Answer]) -> None:
    """Reads the best until one answers. If none does, all are weak."""
    ranked = [x for x in by_total(answers) if not x.candidate.facts.forgotten] or by_total(answers)
    beliefs: list[Answer] = []
    turns: list[Answer] = []
    for each in ranked[: 4 * BELIEFS_READ]:
        (turns if talk.is_talk(each.candidate.facts) else beliefs).append(each)
    odds: dict[Answer, float] = {}
    for each in (*beliefs[:BELIEFS_READ], *turns[:TALK_READ]):
        odds[each] = await odds_of_answering(context, query, each)
        if odds[each] >= ANSWERS:
            break
    best = max(odds, key=odds.__getitem__, default=None)
    if best is None or odds[best] < MAY_ANSWER:
        for each in answers:
            each.weak = not each.is_sure
        return
    for each, value in odds.items():
        each.weak = value < MAY_ANSWER
    if odds[best] >= ANSWERS:
        (talk.put_behind if best in beliefs else talk.put_ahead)(ranked, best)


async def odds_of_answering(context: Context, query: Query, answer: Answer) -> float:
    """The answerer reads English and knows no dates, so some matches are taken on trust."""
    candidate = answer.candidate
    if answer.is_ruled_out:
        return -float("inf")
    if answer.is_sure or (not answer.weak and (candidate.facts.foreign or query.is_foreign)):
        return ANSWERS
    text = f"{answer.lead_in} {candidate.matched_text}".strip()
    if not answer.weak and query.coverage(text) == 1:
        return ANSWERS
    [odds] = await context.answerer.score(query.text, [text])
    return odds
