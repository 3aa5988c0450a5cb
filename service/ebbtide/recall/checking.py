"""Asks the answerer whether the best matches answer the question, or are only near it."""

import math
from collections.abc import Sequence

from ebbtide.core.context import Context
from ebbtide.recall.rules import talk
from ebbtide.recall.rules.excerpts import telling_part
from ebbtide.recall.rules.query import Query
from ebbtide.recall.rules.ranking import SMALLEST_STEP, by_total
from ebbtide.recall.rules.relevance import Answer

# Beliefs and talk that are read, at most, before a question counts as unanswered.
BELIEFS_READ = 4
TALK_READ = 2
# As logs of the odds. The first is low, since a true answer marked weak is the worse mistake.
MAY_ANSWER = -2.4
ANSWERS = 0.5
# A match with this share of the question's words is not read.
TRUSTED_COVERAGE = 0.75
# Closeness in meaning and in words raises the odds, from the closeness of an ordinary match.
FOR_MEANING = 3
FOR_COVERAGE = 2
ORDINARY = 0.4


async def check(context: Context, query: Query, answers: Sequence[Answer]) -> Answer | None:
    """Reads the best until one may answer. Gives it, if it is sure. With none, all are weak."""
    ranked = [x for x in by_total(answers) if not x.candidate.facts.forgotten] or by_total(answers)
    beliefs: list[Answer] = []
    turns: list[Answer] = []
    for each in ranked[: 4 * BELIEFS_READ]:
        (turns if talk.is_talk(each.candidate.facts) else beliefs).append(each)
    odds: dict[Answer, float] = {}

    async def first_to_answer(these: Sequence[Answer]) -> Answer | None:
        for each in these:
            odds[each] = await odds_of_answering(context, query, each)
            each.weak = odds[each] < MAY_ANSWER
            if not each.weak:
                return each
        return None

    best = belief = await first_to_answer(beliefs[:BELIEFS_READ])
    if belief is None or odds[belief] < ANSWERS:
        ahead = [x for x in turns[:TALK_READ] if belief is None or x.total > belief.total]
        turn = await first_to_answer(ahead)
        best = turn if turn and (belief is None or odds[turn] >= ANSWERS) else belief
    if best is None:
        for each in answers:
            each.weak = not each.is_sure
        return None
    if odds[best] < ANSWERS:
        return None
    if best is belief:
        talk.put_behind(ranked, best)
    passed_over = max((each.total for each in odds if each.weak), default=0.0)
    if passed_over >= best.total:
        best.add("answers", passed_over - best.total + SMALLEST_STEP)
    return best


async def odds_of_answering(context: Context, query: Query, answer: Answer) -> float:
    """The answerer reads English and knows no dates, so some matches are taken on trust."""
    candidate, answer.was_read = answer.candidate, True
    if answer.is_ruled_out:
        return -math.inf
    if answer.is_sure:
        return ANSWERS
    if candidate.facts.foreign or query.is_foreign:
        return -math.inf if answer.weak else ANSWERS
    text = f"{answer.lead_in} {candidate.matched_text}".strip()
    coverage = query.coverage(text)
    if not answer.weak and coverage >= TRUSTED_COVERAGE:
        return ANSWERS
    text = f"{answer.lead_in} {telling_part(query, candidate.matched_text)}".strip()
    [odds] = await context.answerer.score(query.text, [text])
    meaning = max(answer.parts["meaning"], ORDINARY if answer.lead_in else 0.0)
    return odds + FOR_MEANING * (meaning - ORDINARY) + FOR_COVERAGE * (coverage - ORDINARY)
