"""Walks from belief to belief through the entities that they name, when none answers alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ebbtide.core.context import Context
from ebbtide.reading.wording import topic_words
from ebbtide.recall.candidates import ORDINARY_STATES, Gatherer
from ebbtide.recall.checking import ANSWERS, MAY_ANSWER, odds_of_answering
from ebbtide.recall.rules import paths
from ebbtide.recall.rules.paths import Path
from ebbtide.recall.rules.query import Query
from ebbtide.recall.rules.relevance import Answer, weigh
from ebbtide_graph.entities.lookups import Named, beliefs_naming, look_up
from ebbtide_graph.entities.names import MOST_WORDS
from ebbtide_graph.recall.search import Lane, Scope, search
from ebbtide_graph.records import END_OF_TIME, State

# The latest beliefs behind a name that are weighed, and as many of the best worded.
REACH = 24
# The most words of a name that is looked for in a note where the reader missed it.
LONGEST_MISSED_NAME = 3
PATHS_READ = 3
# When every hit is weak a path needs these odds, since each further reading is a chance to err.
OVERTURNS = -1.0


async def walk(
    context: Context, gatherer: Gatherer, answers: Sequence[Answer], sure: Answer | None
) -> list[Answer]:
    """The answers, with the beliefs of the best paths among them. `sure` reads as an answer."""
    question, query = gatherer.question, gatherer.query
    seeds = [] if question.states else paths.seeds(query, answers, sure)
    if not seeds:
        return list(answers)
    scope = Scope(
        namespace=question.namespace,
        subject=question.subject,
        states=(*ORDINARY_STATES, *([State.RETIRED] if question.as_of else [])),
        starts_by=question.as_of or END_OF_TIME,
        ends_after=question.as_of or gatherer.now,
    )
    found = await _explore(context, gatherer, scope, seeds)
    starts = [each for each in found if len(each.steps) == 1]
    found += (
        x for each in paths.may_go_on(starts) for x in paths.through_words(query, each, answers)
    )
    chosen = paths.chosen(query, found, seeds[0], question.limit)
    by_id = {each.id: each for each in answers}
    if missing := {step.id for path in chosen for step in path.steps} - by_id.keys():
        by_id |= await _weighed(context, gatherer, scope, missing)
    chosen = [path for path in chosen if all(step.id in by_id for step in path.steps)]
    is_unanswered = all(each.weak for each in answers)
    answering = await _that_answer(context, query, chosen, by_id, is_unanswered)
    # A hit that may answer by itself never makes way for a guess.
    if not answering and not (chosen and is_unanswered):
        return list(answers)
    paths.place(chosen, answering, by_id)
    return list(by_id.values())


async def _explore(
    context: Context, gatherer: Gatherer, scope: Scope, seeds: Sequence[Answer]
) -> list[Path]:
    query, database = gatherer.query, context.store.database
    relatives = paths.relatives(query.text, scope.subject)
    known = await look_up(
        database,
        scope,
        phrases=paths.phrases(query.text, MOST_WORDS).union(
            relatives,
            *(paths.phrases(each.candidate.matched_text, LONGEST_MISSED_NAME) for each in seeds),
        ),
        memory_ids=[each.id for each in seeds],
    )
    names = paths.names_in(query.text, known)
    names += (Named(x, known.names[x], leads=False) for x in relatives if x in known.names)
    found = paths.first_paths(query, seeds, known, is_named=bool(names))
    ways = paths.starts(query, names, known)
    ways += (way for path in paths.may_go_on(found) for way in paths.exits(query, path, known))
    if not ways:
        return found
    given = topic_words(" ".join(x.name for x in names)) or query.topics - found[0].lacking
    vector = await context.embedder.embed_query(paths.without(query.text, given) or query.text)
    while ways:
        beliefs = await beliefs_naming(
            database,
            scope,
            {each.key for each in ways},
            reach=REACH,
            limit=paths.FAN_OUT,
            conditions=gatherer.question.where,
            vector=vector,
            weights={x: weight for x, weight in gatherer.weights.items() if x not in given},
        )
        unrelated = context.embedder.unrelated_cosine
        new = [
            x
            for way in ways
            for x in paths.extended(query, way, beliefs[way.key], known, unrelated)
        ]
        found += new
        frontier = paths.may_go_on(x for x in paths.strongest(found).values() if x in new)
        if not frontier:
            break
        ends = [each.steps[-1] for each in frontier]
        known = await look_up(
            database,
            scope,
            keys={named.key for each in ends for named in each.names},
            phrases=set().union(*(paths.phrases(x.text, LONGEST_MISSED_NAME) for x in ends)),
        )
        ways = [way for path in frontier for way in paths.exits(query, path, known)]
    return found


async def _weighed(
    context: Context, gatherer: Gatherer, scope: Scope, ids: set[str]
) -> dict[str, Answer]:
    found = await search(context.store.database, [Lane(scope, 1)], gatherer.vector, {}, sorted(ids))
    found.candidates = {x: each for x, each in found.candidates.items() if x in ids}
    answers = weigh(gatherer.query, found, context.embedder.unrelated_cosine, gatherer.now)
    for each in answers.values():
        each.weak = True
    return answers


async def _that_answer(
    context: Context,
    query: Query,
    chosen: Sequence[Path],
    answers: Mapping[str, Answer],
    is_unanswered: bool,
) -> list[Path]:
    """Reads whole paths until one answers. Each must read better than its first belief alone."""
    least = OVERTURNS if is_unanswered else MAY_ANSWER
    found: list[Path] = []
    alone: dict[Answer, float] = {}
    for path in sorted(chosen, key=lambda each: len(each.lacking))[:PATHS_READ]:
        first, last = answers[path.steps[0].id], answers[path.steps[-1].id]
        whole = replace(
            last,
            lead_in=path.text_before(-1),
            weak=is_unanswered,
            is_ruled_out=query.lacks_code_names(path.text_before(len(path.steps))),
        )
        odds = await odds_of_answering(context, query, whole)
        if odds >= ANSWERS:
            return [path, *found]
        if odds >= least and not first.weak and first not in alone:
            alone[first] = await odds_of_answering(context, query, first)
        if odds >= max(least, alone.get(first, least)):
            found.append(path)
    return found
