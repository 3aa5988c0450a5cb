"""Where talk stands: behind a belief that answers, and never in place of what has changed."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from ebbtide.reading.claims import OMISSION, ClaimKind, Reading, kind_of
from ebbtide.reading.scope import is_assistant
from ebbtide.reading.turns import label_for
from ebbtide.reading.wording import topic_words
from ebbtide.recall.rules.query import Query
from ebbtide.recall.rules.relevance import Answer
from ebbtide_graph.recall.search import Claimed, Facts
from ebbtide_graph.records import Kind, State

# A claim with this share of its turn's match is what the question found in the turn.
CLAIMS_SHARE = 0.55
# What its other claims keep of their match, so that one turn does not fill the list.
OTHER_CLAIMS = 0.7
# What talk keeps of its match, and what if it repeats the words of a belief that has ended.
ASSISTANTS_TALK = 0.7
USERS_TALK = 0.95
OUTDATED = 0.25
# Talk goes behind a belief that answers, if that has this share of the talk's own match.
YIELDS_TO = 0.4
BEHIND = 0.9


def fold_turns(query: Query, answers: dict[str, Answer], moment: datetime) -> None:
    """A turn and its claims are the same words, so only the better answer of them stays."""
    seconds = moment.timestamp()
    ended = [
        (each.candidate.facts.ended, topic_words(each.candidate.matched_text) - query.topics)
        for each in answers.values()
        if not each.weak and _has_ended(each.candidate.facts, seconds)
    ]
    turns = [each for each in answers.values() if each.candidate.facts.kind == Kind.TURN]
    for turn in turns:
        facts = turn.candidate.facts
        # An assistant's question is part of its answer, but a user's turn says more than is quoted.
        held = [each for each in facts.claims if each.is_own or is_assistant(facts.source)]
        claims = [answers[each.id] for each in held if each.id in answers]
        claims.sort(key=lambda each: (-each.own, each.id))
        has_lost_a_claim = any(each.is_own and not _holds(each, seconds) for each in held)
        if claims and claims[0].own >= CLAIMS_SHARE * turn.own:
            _give_way(turn, claims)
            del answers[turn.id]
        elif has_lost_a_claim and not _matches_by_its_talk(query, turn):
            del answers[turn.id]
        elif has_lost_a_claim or not claims:
            turn.shows_only_talk = has_lost_a_claim
            share = ASSISTANTS_TALK if is_assistant(facts.source) else USERS_TALK
            part, share = ("outdated", OUTDATED) if _echoes(turn, ended) else ("talk", share)
            turn.add(part, (share - 1) * turn.total)


def _give_way(turn: Answer, claims: Sequence[Answer]) -> None:
    best, *others = claims
    best.add("turn", max(0.0, turn.total - best.total))
    best.weak &= turn.weak or best.is_ruled_out
    for each in others:
        each.add("turn", (OTHER_CLAIMS - 1) * each.total)


def _holds(claim: Claimed, seconds: float) -> bool:
    is_in_recall = claim.state in (State.ACTIVE, State.COMPRESSED, State.RETIRED)
    return is_in_recall and not claim.forgotten and (claim.ends is None or claim.ends > seconds)


def _matches_by_its_talk(query: Query, turn: Answer) -> bool:
    facts = turn.candidate.facts
    text = turn.candidate.matched_text.removeprefix(label_for(facts.source))
    return bool(query.topics_in(talk_of(text, facts.reading)))


def is_talk(facts: Facts) -> bool:
    if facts.kind == Kind.TURN:
        return True
    return kind_of(facts.reading) is ClaimKind.TALK or (
        is_assistant(facts.source) and bool(facts.thread)
    )


def put_behind(ranked: Sequence[Answer], belief: Answer) -> None:
    """`belief` answers the question."""
    for each in ranked:
        is_ahead = each.total >= belief.total >= YIELDS_TO * each.total
        if is_ahead and is_talk(each.candidate.facts):
            each.add("talk", BEHIND * belief.total + (each.total - belief.total) / 100 - each.total)


def talk_of(text: str, stored_reading: str | None) -> str:
    """A turn without its facts. Nothing, if the text is not the whole turn."""
    reading = Reading.from_stored(text, stored_reading or "")
    talk = [each for each in reading.claims if each.kind is ClaimKind.TALK]
    return replace(reading, topic=None).excerpt(talk) if reading.claims[-1].end == len(text) else ""


def without_outdated_quotations(reading: Reading, outdated: Collection[str]) -> str:
    """Of a quoted sentence that no longer holds, only the names stay."""
    parts, start = [], 0
    *quotations, own = reading.text.split(OMISSION)
    for text in quotations:
        names = [reading.text[a:b] for a, b in reading.names if start <= a < start + len(text)]
        is_context = not any(each.start <= start < each.end for each in reading.facts)
        parts += names[:1] if is_context and _is_among(text, outdated) else [text]
        start += len(text) + len(OMISSION)
    return OMISSION.join([*parts, own])


def _is_among(quotation: str, beliefs: Iterable[str]) -> bool:
    own_parts = (each.rpartition(OMISSION)[2] for each in beliefs)
    return any(each in quotation or quotation in each for each in own_parts)


def _has_ended(facts: Facts, seconds: float) -> bool:
    return facts.ended is not None and facts.first_observed < facts.ended <= seconds


def _echoes(turn: Answer, ended: Sequence[tuple[int | None, set[str]]]) -> bool:
    said = topic_words(turn.candidate.matched_text) if ended else set()
    at = turn.candidate.facts.first_observed
    return any(end and at < end and not said.isdisjoint(words) for end, words in ended)
