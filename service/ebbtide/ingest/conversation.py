"""Stores the new turns of a conversation. A turn and the beliefs cut from it share one commit."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from itertools import islice

from ebbtide.beliefs import evidence
from ebbtide.core.context import Context
from ebbtide.core.notes import Arrival, Note, Remembered, Wording, embed_wordings
from ebbtide.core.reading import Prepared, prepare
from ebbtide.core.receipts import Receipts
from ebbtide.ingest.remember import THREAD_STRENGTH, store_claims
from ebbtide.ingest.rules.resending import Turn, later_keys, new_turns, turn_keys
from ebbtide.reading import turns as cutting
from ebbtide.reading.claims import Reading
from ebbtide.reading.repeats import fingerprint
from ebbtide.reading.secrets import masked
from ebbtide.reading.turns import Cut, Spoken
from ebbtide.retention.rules.associations import association
from ebbtide_graph.draft import Draft
from ebbtide_graph.ingest.lookups import latest_turns
from ebbtide_graph.records import Association, Edge, EdgeType, Memory

# A commit holds its namespace's turn, so it takes only so many turns and characters.
TURNS_IN_A_COMMIT = 64
CHARACTERS_IN_A_COMMIT = 32_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Conversation:
    namespace: str
    turns: Sequence[Turn]
    subject: str = ""
    thread: str = ""
    metadata_json: str = "{}"


@dataclass(frozen=True, slots=True)
class StoredTurn:
    memory_id: str
    masked: int
    claims: list[Remembered] = field(default_factory=list)


@dataclass(frozen=True, slots=True, kw_only=True)
class _NewTurn:
    position: int
    key: str
    # With its secrets masked.
    turn: Turn
    masked: int
    # The question of the turn before it, if someone else asked one.
    question: str


@dataclass(frozen=True, slots=True, kw_only=True)
class _ReadTurn:
    new: _NewTurn
    spoken: Spoken
    follows: Spoken | None
    wording: Wording
    beliefs: list[tuple[Cut, Prepared]]


async def remember_conversation(
    context: Context, conversation: Conversation
) -> dict[int, StoredTurn]:
    """What became of each turn that was new, by its position."""
    return await _Intake(context, conversation).run()


class _Intake:
    def __init__(self, context: Context, conversation: Conversation) -> None:
        self._context = context
        self._conversation = conversation
        # The turns that come before the next one to be read.
        self._earlier: list[Spoken] = []
        self._memory_ids: dict[Spoken, str] = {}

    async def run(self) -> dict[int, StoredTurn]:
        batches = _batches(await self._new_turns())
        stored: dict[int, StoredTurn] = {}
        # The models read each batch while the one before it is judged and committed.
        reading = asyncio.create_task(self._read(batches[0])) if batches else None
        try:
            for following in [*batches[1:], None] if batches else []:
                assert reading
                read = await reading
                reading = asyncio.create_task(self._read(following)) if following else None
                stored |= await self._context.editor.edit(
                    self._conversation.namespace, partial(self._store, read), is_slow=True
                )
        finally:
            if reading:
                reading.cancel()
        return stored

    async def _new_turns(self) -> list[_NewTurn]:
        said, store = self._conversation, self._context.store
        turns = said.turns
        latest = await latest_turns(
            store, said.namespace, said.subject, said.thread, cutting.TURNS_IN_REACH
        )
        last = Turn(speaker=latest[-1].source, text=latest[-1].text) if latest else None
        if last and turns and last.text == masked(turns[0].text)[0]:
            last = replace(last, text=turns[0].text)
        keys = turn_keys(said.subject, said.thread, turns, last)
        spare = later_keys(keys[0]) if turns and not turns[0].at else []
        known = await store.receipts(said.namespace, keys + spare)
        new = new_turns(turns, keys, known, last, latest[-1].id if latest else "")
        if new:
            self._recall_earlier(latest, min(new))
        return await asyncio.to_thread(self._masked, new)

    def _recall_earlier(self, latest: Sequence[Memory], first_new: int) -> None:
        """With no thread, the latest turns may be those of another conversation."""
        if first_new:
            text, _ = masked(self._conversation.turns[first_new - 1].text)
            reach = max((at + 1 for at, x in enumerate(latest) if x.text == text), default=0)
        else:
            reach = len(latest) if self._conversation.thread else 0
        for each in latest[:reach]:
            spoken = Spoken(Reading.from_stored(each.text, each.reading or ""), each.source)
            self._earlier.append(spoken)
            self._memory_ids[spoken] = each.id

    def _masked(self, new: dict[int, str]) -> list[_NewTurn]:
        found: list[_NewTurn] = []
        before = next(
            (Turn(speaker=x.speaker, text=x.reading.text) for x in self._earlier[-1:]), None
        )
        for position, key in sorted(new.items()):
            turn = self._conversation.turns[position]
            text, count = masked(turn.text)
            turn = replace(turn, text=text, at=turn.at or (before.at if before else None))
            question = ""
            if before and before.speaker != turn.speaker and not turn.is_assistants:
                question = cutting.open_question(before.text)
            found.append(
                _NewTurn(position=position, key=key, turn=turn, masked=count, question=question)
            )
            before = turn
        return found

    async def _read(self, batch: Sequence[_NewTurn]) -> list[_ReadTurn]:
        """An assistant's words are never beliefs, so its turns need no reading."""
        context = self._context
        texts = [
            cutting.in_answer_to(each.question, each.turn.text)
            for each in batch
            if not each.turn.is_assistants
        ]
        searched = {x: cutting.label_for(x.turn.speaker) + x.turn.text for x in batch}
        wordings, readings = await asyncio.gather(
            embed_wordings(context.embedder, [*searched.values()]),
            context.reader.read(texts),
        )
        remaining, found = iter(readings), []
        for each in batch:
            text, cuts = each.turn.text, []
            if each.turn.is_assistants:
                spoken = Spoken(Reading.of_talk(text), each.turn.speaker)
            else:
                asked, reading = cutting.apart(next(remaining), each.question)
                spoken = Spoken(reading, each.turn.speaker)
                cuts = cutting.beliefs_in(spoken, asked, self._earlier)
            found.append((each, spoken, next(reversed(self._earlier), None), cuts))
            self._earlier = [*self._earlier, spoken][-cutting.TURNS_IN_REACH :]
        beliefs = [cut.reading for *_, cuts in found for cut in cuts]
        prepared = iter(await prepare(context, beliefs, wordings))
        return [
            _ReadTurn(
                new=each,
                spoken=spoken,
                follows=follows,
                wording=wordings[searched[each]],
                beliefs=[*zip(cuts, islice(prepared, len(cuts)), strict=True)],
            )
            for each, spoken, follows, cuts in found
        ]

    async def _store(self, batch: Sequence[_ReadTurn], draft: Draft) -> dict[int, StoredTurn]:
        receipts = await Receipts.read(draft, self._context.secret, (x.new.key for x in batch))
        # A call that ran beside this one may have stored some.
        batch = [each for each in batch if not receipts.has_seen(each.new.key)]
        stored: dict[int, StoredTurn] = {}
        claims: list[Arrival] = []
        origins: list[tuple[_ReadTurn, Cut]] = []
        for each in batch:
            receipts.issue(each.new.key, ())
            turn = self._arrival(draft, each.new.turn, each.spoken.reading, each.wording)
            observation = evidence.transcribe(draft, turn)
            self._memory_ids[each.spoken] = memory_id = observation.memory_id
            stored[each.new.position] = StoredTurn(memory_id, each.new.masked)
            if each.follows in self._memory_ids:
                ends = self._memory_ids[each.follows], memory_id
                draft.put_edge(
                    association(*ends, Association.THREAD, THREAD_STRENGTH, draft.now, draft.policy)
                )
            for cut, prepared in each.beliefs:
                claim = self._arrival(draft, each.new.turn, cut.reading, prepared.wording)
                claims.append(
                    replace(
                        claim, search_vectors=prepared.search_vectors, excerpt_of=observation.id
                    )
                )
                origins.append((each, cut))

        def tie(number: int, belief_id: str) -> None:
            each, cut = origins[number]
            self._tie(draft, belief_id, EdgeType.SAID_IN, [each.spoken], claims[number].at)
            self._tie(draft, belief_id, EdgeType.QUOTES, cut.quoted, claims[number].at)

        results = await store_claims(self._context, draft, claims, tie)
        for (each, _), result in zip(origins, results, strict=True):
            stored[each.new.position].claims.append(result)
        return stored

    def _tie(
        self, draft: Draft, belief_id: str, how: EdgeType, turns: Sequence[Spoken], at: datetime
    ) -> None:
        for turn_id in filter(None, map(self._memory_ids.get, turns)):
            draft.put_edge(Edge(type=how, start=belief_id, end=turn_id, at=at))

    def _arrival(self, draft: Draft, turn: Turn, reading: Reading, wording: Wording) -> Arrival:
        said, text = self._conversation, reading.text
        return Arrival(
            note=Note(
                text=text,
                source=turn.speaker,
                subject=said.subject,
                thread=said.thread,
                metadata_json=said.metadata_json,
            ),
            reading=reading,
            wording=wording,
            search_vectors=(),
            fingerprint=fingerprint(draft.namespace, said.subject, text, turn.speaker),
            at=turn.at or draft.now,
        )


def _batches(turns: Sequence[_NewTurn]) -> list[list[_NewTurn]]:
    batches: list[list[_NewTurn]] = []
    size = 0
    for each in turns:
        if not batches or size > CHARACTERS_IN_A_COMMIT or len(batches[-1]) == TURNS_IN_A_COMMIT:
            batches.append([])
            size = 0
        batches[-1].append(each)
        size += len(each.turn.text)
    return batches
