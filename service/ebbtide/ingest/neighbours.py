"""The beliefs near each note of a batch: those in the store, and the batch's own earlier notes."""

import asyncio
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ebbtide.core.notes import Arrival
from ebbtide.reading.scope import mean_other_days
from ebbtide_graph.draft import Draft
from ebbtide_graph.ingest import lookups
from ebbtide_graph.ingest.lookups import Nearby, Probe, Turn
from ebbtide_graph.records import Kind, Memory
from ebbtide_graph.words import terms

# Neo4j searches for the later notes of a batch while the judge reads the earlier ones.
SEARCHED_TOGETHER = 4


class Neighbourhood:
    """The indexes cannot see a draft, so each answer joins a stored part to a drafted one."""

    def __init__(self, draft: Draft, arrivals: Sequence[Arrival]) -> None:
        self._draft = draft
        self._arrivals = arrivals
        self._probes = [
            Probe(
                number=number,
                at=each.at,
                subject=each.note.subject,
                text=each.note.text,
                vectors=each.search_vectors,
                fingerprint=each.fingerprint,
                thread="" if each.excerpt_of else each.note.thread,
            )
            for number, each in enumerate(arrivals)
        ]
        self._twins: dict[int, list[str]] = {}
        self._turns: dict[int, list[Turn]] = {}
        self._searches: dict[int, asyncio.Task[dict[int, list[Nearby]]]] = {}
        self._one_search_at_a_time = asyncio.Lock()

    async def read(self) -> None:
        store, namespace = self._draft.store, self._draft.namespace
        slots = [(each.note.subject, each.note.key or "", each.at) for each in self._arrivals]
        self._twins = await lookups.twins(store, namespace, self._probes)
        holders = await lookups.key_holders(store, namespace, slots)
        self._turns = await lookups.previous_turns(store, namespace, self._probes)
        await self._draft.load(
            each for found in (self._twins, holders) for ids in found.values() for each in ids
        )
        # Most exact repeats need no search. The rest get theirs when their turn comes.
        firsts = {each.fingerprint: each for each in reversed(self._probes)}
        wanted = [
            each
            for each in self._probes
            if firsts[each.fingerprint] is each
            and self._arrivals[each.number].is_judged
            and not self._twins[each.number]
        ]
        for start in range(0, len(wanted), SEARCHED_TOGETHER):
            self._begin_search(wanted[start : start + SEARCHED_TOGETHER])

    async def close(self) -> None:
        """Waits for the searches that no note came to need."""
        await asyncio.gather(*self._searches.values(), return_exceptions=True)

    def twins(self, number: int) -> list[Memory]:
        draft, arrival = self._draft, self._arrivals[number]
        stored = [
            each
            for each in self._twins[number]
            if (each, arrival.fingerprint) not in draft.dropped_wordings
        ]
        drafted = [
            each.memory_id for each in draft.new_passages if each.fingerprint == arrival.fingerprint
        ]
        found = [draft.memories[each] for each in dict.fromkeys(stored + drafted)]
        is_personal, source = arrival.reading.lacks_subject, arrival.note.source
        text = arrival.note.text
        return [
            each
            for each in found
            if each.ends_at > arrival.at
            and each.kind not in (Kind.TURN, Kind.PIECE)
            and (each.source == source or not is_personal)
            and not mean_other_days(text, arrival.at, text, each.last_observed_at)
        ]

    def key_holders(self, number: int) -> list[Memory]:
        arrival = self._arrivals[number]
        if not arrival.note.key:
            return []
        return [
            each
            for each in self._draft.memories.values()
            if (each.subject, each.key) == (arrival.note.subject, arrival.note.key)
            and each.ends_at > arrival.at
        ]

    def previous_turn(self, number: int, observation_id: str) -> str | None:
        """The memory that holds the turn before this note in its thread."""
        arrival = self._arrivals[number]
        if not arrival.note.thread or arrival.excerpt_of:
            return None
        turns = self._turns[number] + [
            Turn(memory_id=each.memory_id, observed_at=each.observed_at)
            for each in self._draft.new_observations.values()
            if each.thread == arrival.note.thread
            and each.observed_at <= arrival.at
            and each.id != observation_id
        ]
        latest = max(reversed(turns), key=lambda turn: turn.observed_at, default=None)
        return latest.memory_id if latest else None

    async def nearby(self, number: int) -> list[Nearby]:
        """The beliefs that the judge may weigh this note against. One may come twice."""
        if number not in self._searches:
            self._begin_search([self._probes[number]])
        stored = (await self._searches[number])[number]
        arrival, known = self._arrivals[number], self._draft.memories
        return [
            each
            for each in stored + self._drafted_nearby(arrival)
            if each.id not in known or known[each.id].ends_at > arrival.at
        ]

    def _begin_search(self, probes: Sequence[Probe]) -> None:
        async def search() -> dict[int, list[Nearby]]:
            async with self._one_search_at_a_time:
                return await lookups.nearby(self._draft.store, self._draft.namespace, probes)

        task = asyncio.create_task(search())
        self._searches |= {each.number: task for each in probes}

    def _drafted_nearby(self, arrival: Arrival) -> list[Nearby]:
        vectors = np.array(arrival.search_vectors)
        found = [
            Nearby(
                id=memory.id,
                judged_text=memory.judged_text,
                reading=memory.reading,
                source=memory.source,
                thread=memory.thread,
                last_observed_at=memory.last_observed_at,
                key=memory.key,
                cosine=float((vectors @ passage.embedding).max()),
            )
            for passage in self._draft.new_passages
            if (memory := self._draft.memories[passage.memory_id]).kind is Kind.JUDGED
            and memory.subject == arrival.note.subject
            and memory.ends_at > arrival.at
        ]
        found.sort(key=lambda each: -each.cosine)
        cut = lookups.NEIGHBOURS_BY_MEANING
        return found[:cut] + _sharing_rare_words(arrival.note.text, found[cut:])


def _sharing_rare_words(text: str, others: Sequence[Nearby]) -> list[Nearby]:
    wanted = set(terms(text))
    shared = [wanted.intersection(terms(each.judged_text)) for each in others]
    counts = Counter(word for each in shared for word in each)
    scores = [sum(1 / counts[word] for word in each) for each in shared]
    best = sorted(range(len(others)), key=lambda index: -scores[index])
    return [others[index] for index in best[: lookups.NEIGHBOURS_BY_KEYWORD] if scores[index]]
