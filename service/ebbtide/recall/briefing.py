"""Builds a brief: text for a prompt that answers a question, or that gives a profile."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, zip_longest

from ebbtide.core.context import Context
from ebbtide.limits import PAGE_BYTES
from ebbtide.recall.brief_answers import Chosen, answers_to
from ebbtide.recall.question import Hit, Question
from ebbtide.recall.rules import brief_text
from ebbtide.recall.rules.brief_text import Entry
from ebbtide.recall.rules.excerpts import excerpt, fragment
from ebbtide.recall.rules.query import read_query
from ebbtide.recall.rules.selecting import across_topics
from ebbtide_graph.recall import lookups
from ebbtide_graph.records import MemoryView, State

PARTS = {
    "important": "Important:",
    "lasting": "Facts:",
    "tasks": "Open tasks:",
    "coming": "Coming up:",
}
# Few lines are shorter, so this bounds how many memories are read for a budget.
TOKENS_IN_A_LINE = 24
MOST_LINES = 400
# Each part of a profile chooses among this many, so that one busy topic cannot hide the others.
PROFILE_POOL = 300
# One memory may take this share of the budget.
LARGEST_SHARE = 0.4
HISTORIES = 5
RIVALS_SHOWN = 2


@dataclass(frozen=True, slots=True)
class Brief:
    text: str
    hits: list[Hit]
    cut: bool


async def brief(context: Context, question: Question) -> Brief:
    tokens, now = question.max_tokens or 0, context.clock()
    question = replace(question, limit=min(MOST_LINES, max(10, tokens // TOKENS_IN_A_LINE)))
    choose = answers_to if question.query else _profile
    writer = _Writer(context, question, now)
    entries = await writer.entries(await choose(context, question))
    empty = brief_text.NOTHING if question.query else brief_text.NOTHING_YET
    page = brief_text.laid_out(entries, empty, now, tokens, context.embedder.count_tokens)
    return Brief(page.text, [writer.hits[x] for each in page.entries for x in each.ids], page.cut)


async def _profile(context: Context, question: Question) -> list[Chosen]:
    """What matters most comes first. The other parts then take turns at the room that is left."""
    store, name = context.store, question.namespace
    parts = await lookups.profile(
        store.database, name, question.subject, question.where, context.clock(), PROFILE_POOL
    )
    room = PAGE_BYTES // len(PARTS)
    ids = [each for part in parts.values() for each in await store.fitting(name, part, room)]
    views = await store.matching_views(name, ids, question.where)
    chosen = {}
    for part, heading in PARTS.items():
        memories = [views[each].memory for each in parts[part] if each in views]
        ordered = across_topics(memories) if part == "lasting" else memories
        chosen[part] = [
            Chosen(Hit.of(views[x.id], "It is part of the profile."), heading) for x in ordered
        ]
    lasting = chosen["lasting"]
    in_turns = zip_longest(lasting[::2], chosen["tasks"], chosen["coming"], lasting[1::2])
    return [*chosen["important"], *filter(None, chain(*in_turns))]


class _Writer:
    def __init__(self, context: Context, question: Question, now: datetime) -> None:
        self._context = context
        self._question = question
        self._query = read_query(question.query, now)
        self._now = now
        self.hits: dict[str, Hit] = {}

    async def entries(self, chosen: Sequence[Chosen]) -> list[Entry]:
        store, question = self._context.store, self._question
        self.hits = {each.hit.view.memory.id: each.hit for each in chosen}
        views = {name: hit.view for name, hit in self.hits.items()}
        leading = [*views][: HISTORIES if question.query else 0]
        formers = await lookups.predecessors(store.database, question.namespace, leading, 1)
        rivals = [x for each in views.values() for x in each.disputed_by[:RIVALS_SHOWN]]
        wanted = [x for x in (*rivals, *(each.id for each in formers)) if x not in views]
        read = await store.fitting(question.namespace, wanted, PAGE_BYTES)
        views |= await store.matching_views(question.namespace, read, question.where)
        history = {
            each.successor_id: [self._former(views[each.id], each.kept)]
            for each in formers
            if each.id in views and each.id not in self.hits
        }
        entries, given = [], set[str]()
        for each in chosen:
            memory = each.hit.view.memory
            if memory.id in given:
                continue
            others = (views.get(x) for x in each.hit.view.disputed_by[:RIVALS_SHOWN])
            sides = [x for x in others if x and x.memory.state_at(self._now) is State.ACTIVE]
            lines = [self._line(memory.id, "- ")]
            if each.is_counted:
                lines = [brief_text.with_count(lines[0], memory)]
            for side in sides:
                self.hits.setdefault(side.memory.id, Hit.of(side, "It disputes an answer."))
                lines.append(self._line(side.memory.id, "  but, unsettled, "))
            ids = [x for x in (memory.id, *(side.memory.id for side in sides)) if x not in given]
            given.update(ids)
            entries.append(
                Entry(
                    heading=each.heading, lines=lines, history=history.get(memory.id, ()), ids=ids
                )
            )
        return entries

    def _line(self, memory_id: str, opening: str) -> str:
        hit = self.hits[memory_id]
        memory = hit.view.memory
        text = self._short_enough(memory.text, hit.passage)
        if text != memory.text:
            view = replace(hit.view, memory=replace(memory, text=text))
            self.hits[memory_id] = replace(hit, view=view, cut=True)
            text += " …"
        names_subject = self._question.subject is None
        return brief_text.line(memory, text, opening=opening, names_subject=names_subject)

    def _former(self, view: MemoryView, kept: Sequence[str]) -> str:
        text = brief_text.what_ended(view.memory, kept)
        text = brief_text.inert(self._short_enough(text, text[:2000]))
        return f"  until {view.memory.ends_at:%Y-%m-%d}: {text}"

    def _short_enough(self, text: str, passage: str) -> str:
        most = LARGEST_SHARE * (self._question.max_tokens or 0)

        def fits(part: str) -> bool:
            return len(part) <= most or self._context.embedder.count_tokens(part) <= most

        if len(text) <= 20 * most and fits(text):
            return text
        return excerpt(self._query, passage, fits) or fragment(self._query, passage, fits)
