"""The calls of MemoryService, but for batches."""

import builtins
from collections.abc import AsyncGenerator, Mapping
from typing import Any

from ebbtide.client import encoding
from ebbtide.client.decoding import decode
from ebbtide.client.encoding import States, Time, Where, request_id_or_new
from ebbtide.client.methods import call, iterate
from ebbtide.client.results import Brief, Hit, Hits, Memory, Period, RememberResult, Resolution
from ebbtide.client.transport import Pages, Transport
from ebbtide.errors import InvalidArgumentError
from ebbtide.v1 import memory_pb2 as pb


class MemoryCalls(Transport):
    @call
    async def remember(
        self,
        text: str,
        *,
        observed_at: Time | None = None,
        importance: float | None = None,
        metadata: Mapping[str, Any] | None = None,
        source: str | None = None,
        subject: str | None = None,
        thread: str | None = None,
        key: str | None = None,
        supersedes: str | None = None,
        pinned: bool = False,
        expires_at: Time | None = None,
        strategic: float | None = None,
        contradiction: float | None = None,
        judge: bool | None = None,
        request_id: str | None = None,
        validate_only: bool = False,
    ) -> RememberResult:
        """Stores a note. On return it is on disk, judged, and can be recalled."""
        arguments = locals()
        request = self._request(
            pb.RememberRequest,
            note=encoding.note({name: arguments[name] for name in encoding.NOTE_FIELDS}),
            request_id=request_id_or_new(request_id),
            validate_only=validate_only,
        )
        return decode(RememberResult, await self._send(request, retry=True))

    @call
    async def recall(
        self,
        query: str,
        limit: int = 10,
        *,
        as_of: Time | None = None,
        subject: str | None = None,
        where: Where | None = None,
        states: States | None = None,
        max_tokens: int | None = None,
        rerank: bool = False,
        peek: bool = False,
    ) -> Hits:
        """Finds the memories that best answer a question. `peek` leaves no trace of use."""
        request = self._request(
            pb.RecallRequest,
            query=query,
            limit=limit,
            as_of=encoding.timestamp(as_of),
            subject=subject,
            where=encoding.conditions(where),
            states=encoding.states(states),
            max_tokens=max_tokens or 0,
            rerank=rerank,
            peek=peek,
        )
        response = await self._send(request, retry=True)
        hits = Hits(decode(Hit, hit) for hit in response.hits)
        hits.recall_id, hits.cut = response.recall_id, response.cut
        return hits

    @call
    async def brief(
        self,
        question: str | None = None,
        *,
        subject: str | None = None,
        where: Where | None = None,
        max_tokens: int = 1000,
        peek: bool = False,
    ) -> Brief:
        """Text for a prompt: what holds now about a question or, with none, a profile."""
        request = self._request(
            pb.BriefRequest,
            question=question or "",
            subject=subject,
            where=encoding.conditions(where),
            max_tokens=max_tokens,
            peek=peek,
        )
        return decode(Brief, await self._send(request, retry=True))

    @call
    async def get(
        self, id: str | None = None, *, key: str | None = None, subject: str | None = None
    ) -> Memory:
        """Reads a memory in any state by its id, or the current value of a key."""
        if (id is None) == (key is None):
            raise InvalidArgumentError("Give either an id or a key.")
        lookup: dict[str, Any] = {"id": id, "key": key, "subject": subject}
        request = self._request(pb.GetMemoryRequest, **lookup)
        return decode(Memory, (await self._send(request, retry=True)).memory)

    @iterate
    async def list(
        self,
        *,
        states: States | None = None,
        subject: str | None = None,
        where: Where | None = None,
        page_size: int = 500,
    ) -> AsyncGenerator[Memory, None]:
        """Iterates over memories, the active ones unless `states` is given, oldest stored first."""
        request = self._request(
            pb.ListMemoriesRequest,
            states=encoding.states(states),
            subject=subject,
            where=encoding.conditions(where),
            page_size=page_size,
        )
        async for page in Pages(self, request):
            for memory in page.memories:
                yield decode(Memory, memory)

    @call
    async def history(self, id: str) -> builtins.list[Period]:
        """The whole chain of beliefs that a memory belongs to, oldest first."""
        request = self._request(pb.GetHistoryRequest, id=id)
        periods: dict[str, Period] = {}
        async for page in Pages(self, request):
            for part in (decode(Period, period) for period in page.periods):
                whole = periods.setdefault(part.memory.id, part)
                if whole is not part:
                    whole.observations.extend(part.observations)
                    whole.events.extend(part.events)
                    whole.source_ids[:] = dict.fromkeys(whole.source_ids + part.source_ids)
        return [*periods.values()]

    @call
    async def update(
        self,
        id: str,
        *,
        importance: float | None = None,
        pinned: bool | None = None,
        strategic: float | None = None,
        contradiction: float | None = None,
        expires_at: Time | None = None,
        never_expires: bool = False,
    ) -> Memory:
        """Changes the fields that are given. For new text, write a note that supersedes it."""
        if never_expires and expires_at is not None:
            raise InvalidArgumentError("Give either expires_at or never_expires.")
        request = self._request(
            pb.UpdateMemoryRequest,
            id=id,
            importance=importance,
            pinned=pinned,
            strategic=strategic,
            contradiction=contradiction,
            expires_at=encoding.timestamp(expires_at),
        )
        if never_expires:
            request.never_expires = True
        return decode(Memory, (await self._send(request, retry=True)).memory)

    @call
    async def link(self, id: str, other_id: str, *, strength: float | None = None) -> None:
        """Associates two memories, so that a hit on one favours the other."""
        request = self._request(pb.LinkRequest, id=id, other_id=other_id, strength=strength)
        await self._send(request, retry=True)

    @call
    async def feedback(
        self, id: str, helpful: bool, *, request_id: str | None = None
    ) -> builtins.list[Memory]:
        """Says whether a memory, or the hits of a recall, helped. Returns those it rated."""
        request = self._request(
            pb.FeedbackRequest,
            id=id,
            helpful=helpful,
            request_id=request_id_or_new(request_id),
        )
        response = await self._send(request, retry=True)
        return [decode(Memory, memory) for memory in response.memories]

    @call
    async def resolve(self, winner: str, loser: str, *, reason: str = "") -> Resolution:
        """Settles a dispute: the loser is retired, with a pointer to the winner."""
        request = self._request(pb.ResolveRequest, winner_id=winner, loser_id=loser, reason=reason)
        return decode(Resolution, await self._send(request))

    @call
    async def forget(self, id: str, *, reason: str = "", request_id: str | None = None) -> Memory:
        """Fades a memory. It is still believed, but ranks far lower."""
        request = self._request(
            pb.ForgetRequest, id=id, reason=reason, request_id=request_id_or_new(request_id)
        )
        return decode(Memory, (await self._send(request, retry=True)).memory)

    @call
    async def retract(self, id: str, *, reason: str = "") -> Memory:
        """Retires a memory that is no longer true. The belief before it does not come back."""
        request = self._request(pb.RetractRequest, id=id, reason=reason)
        return decode(Memory, (await self._send(request)).memory)

    @call
    async def restore(self, id: str, *, reason: str = "") -> Memory:
        """Makes a memory active again or, given an observation's id, undoes its merge."""
        request = self._request(pb.RestoreRequest, id=id, reason=reason)
        return decode(Memory, (await self._send(request)).memory)
