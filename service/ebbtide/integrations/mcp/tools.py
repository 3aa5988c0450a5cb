"""The tools. Their docstrings and field descriptions are what an agent reads."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any, Literal

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from ebbtide import AsyncClient, EbbtideError, Kind, Memory, RememberResult, State, limits
from ebbtide.client.review_results import Action
from ebbtide.client.upkeep_results import DreamProgress
from ebbtide.integrations.connection import Connection
from ebbtide.integrations.mcp import replies, settling
from ebbtide.integrations.mcp.long_calls import status
from ebbtide.integrations.mcp.replies import Replies, capped, quoted
from ebbtide.integrations.mcp.settling import Pair
from ebbtide.integrations.mcp.short_ids import ShortIds

MOST_TOKENS = 4000
NEARBY_SHOWN = 3
NEARBY_SEARCHED = 12

MemoryId = Annotated[str, Field(description="A memory's id.")]
Reason = Annotated[str, Field(description="Why, in a sentence. It is kept in the history.")]
Subject = Annotated[str | None, Field(description="Only this subject's memories.")]
Where = Annotated[
    dict[str, Any] | None,
    Field(
        description="Tests on metadata, source, thread or observed_at, such as "
        '{"team": "ops", "tag": ["a", "b"], "observed_at": {"gte": "2025-03-01"}}.'
    ),
]


class Tools:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._ids = ShortIds()
        self._say = Replies(self._ids)

    @asynccontextmanager
    async def _client(self, doing: str = "Working.") -> AsyncIterator[AsyncClient]:
        status.get().message = "Waiting for Ebbtide to start."
        try:
            async with self._connection.client() as client:
                status.get().message = doing
                yield client
        except (EbbtideError, OSError) as error:
            raise ToolError(str(error)) from error

    async def observe(
        self,
        text: Annotated[
            str | None, Field(description="One fact, as a sentence that stands alone.")
        ] = None,
        subject: Annotated[
            str | None,
            Field(
                description="Whom it is about, such as 'customer-17'. Notes with different "
                "subjects never replace each other, so spell it the same each time."
            ),
        ] = None,
        key: Annotated[
            str | None,
            Field(description="A slot with one value, such as 'home-city'. The latest wins."),
        ] = None,
        supersedes: Annotated[
            str | None, Field(description="The id of a memory that this replaces.")
        ] = None,
        importance: Annotated[
            float | None,
            Field(ge=0, le=1, description="0.5 if left out. Below that it may fade if unused."),
        ] = None,
        pinned: Annotated[bool, Field(description="Never let it fade.")] = False,
        source: Annotated[str | None, Field(description="Who or what said it.")] = None,
        observed_at: Annotated[
            str | None, Field(description="When it was true, in ISO 8601, if not now.")
        ] = None,
        expires_at: Annotated[
            str | None, Field(description="When it will stop being true, in ISO 8601.")
        ] = None,
        metadata: Annotated[
            dict[str, Any] | None, Field(description="Labels that recall's `where` can test.")
        ] = None,
        thread: Annotated[str | None, Field(description="The conversation's name.")] = None,
        turns: Annotated[
            list[dict[str, Any]] | None,
            Field(
                min_length=1,
                description="A conversation, in place of text. Each turn has role and content, "
                "and may have name and observed_at. Turns that were sent before are passed over.",
            ),
        ] = None,
    ) -> str:
        """Store a fact, preference, decision or event for later, or a whole conversation.

        A repeat is merged and a correction retires the old belief, so there is no need to look
        first. The reply lists the beliefs that it retired, disputes or is near to. Check them: if
        one was retired or merged wrongly, or is now out of date, call settle.
        """
        of_a_note: dict[str, Any] = {
            "text": text,
            "key": key,
            "importance": importance,
            "pinned": pinned or None,
            "source": source,
            "supersedes": supersedes or None,
            "observed_at": observed_at or None,
            "expires_at": expires_at or None,
        }
        note = {name: value for name, value in of_a_note.items() if value is not None}
        shared: dict[str, Any] = {"subject": subject, "thread": thread, "metadata": metadata}
        if turns:
            if note:
                raise ToolError(f"turns cannot go with {' or '.join(note)}, so nothing was done.")
            async with self._client(f"Reading {len(turns)} turns.") as client:
                return self._say.conversation(await client.remember_conversation(turns, **shared))
        if text is None:
            raise ToolError("Give text, or the turns of a conversation.")
        async with self._client() as client:
            if supersedes:
                note["supersedes"] = self._ids.whole(supersedes)
            result = await client.remember(**note, **shared)
            return self._say.observed(result, await _nearby(client, result))

    async def settle(
        self,
        pairs: Annotated[
            list[Pair], Field(min_length=1, max_length=100, description="What is true of each.")
        ],
        reason: Reason = "",
    ) -> str:
        """Say what is true of pairs of notes from observe or review, whatever was decided before.

        Your verdict lasts, and the memory learns from it. Nothing is deleted.
        """
        settled: list[str] = []
        refused = []
        async with self._client() as client:
            for number, pair in enumerate(pairs, start=1):
                status.get().message = f"Settling pair {number} of {len(pairs)}."
                try:
                    old, new = map(self._ids.whole, (pair.old, pair.new))
                    sides = await settling.settle(client, old, new, pair.verdict, reason)
                except EbbtideError as error:
                    refused.append(f"Pair {number} was refused: {quoted(str(error))}")
                else:
                    settled += map(self._say.memory, sides)
        count = f"Settled {len(pairs) - len(refused)} of {len(pairs)}."
        reply = capped([count, *refused, *dict.fromkeys(settled)], "Call review to see them.")
        if refused:
            raise ToolError(reply)
        return reply

    async def review(
        self,
        show: Annotated[
            Literal["unreviewed", "disputes", "changes"],
            Field(
                description="unreviewed: automatic decisions that nobody has checked, least sure "
                "first. disputes: the open ones. changes: all changes of belief, latest first."
            ),
        ] = "unreviewed",
        action: Annotated[Action | None, Field(description="Only this kind of change.")] = None,
        subject: Subject = None,
        since: Annotated[str | None, Field(description="From this time, in ISO 8601.")] = None,
        until: Annotated[str | None, Field(description="Before this time.")] = None,
        max_confidence: Annotated[
            float | None, Field(ge=0, le=1, description="Only decisions at most this sure.")
        ] = None,
        limit: Annotated[int, Field(ge=1, le=100, description="The most to list.")] = 20,
        skip: Annotated[int, Field(ge=0, description="How many to pass over first.")] = 0,
    ) -> str:
        """List retirements, merges and disputes with both texts, to find mistakes for settle."""
        page = slice(skip, skip + limit)
        async with self._client() as client:
            if show == "disputes":
                if action or since or until or max_confidence is not None:
                    raise ToolError("Disputes can be narrowed only by subject.")
                disputes = [each async for each in client.disputes(subject=subject or None)]
                entries, total = map(self._say.dispute, disputes[page]), len(disputes)
            else:
                found = client.changes(
                    since=since or None,
                    until=until or None,
                    subject=subject or None,
                    actions=action or (),
                    max_confidence=max_confidence,
                    unreviewed=show == "unreviewed",
                )
                changes = [each async for each in found][::-1]
                if show == "unreviewed":
                    changes.sort(key=lambda each: each.confidence or 0)
                entries, total = map(self._say.change, changes[page]), len(changes)
        advice = "Call again with skip={skip}, or with no skip once these are settled."
        return capped(entries, advice, total=total, skipped=skip) or "There are none."

    async def recall(
        self,
        query: Annotated[str, Field(description="A question, in plain words.")],
        limit: Annotated[int, Field(ge=1, le=100, description="The most hits to return.")] = 5,
        subject: Subject = None,
        as_of: Annotated[
            str | None, Field(description="Answer with what was believed then, in ISO 8601.")
        ] = None,
        where: Where = None,
        states: Annotated[
            list[State] | None, Field(description="Search these, such as retired or transcript.")
        ] = None,
        max_tokens: Annotated[
            int, Field(ge=1, le=MOST_TOKENS, description="A budget for the hits' text.")
        ] = 2000,
        rerank: Annotated[bool, Field(description="Rank with more care, and slower.")] = False,
    ) -> str:
        """Find what is now believed about a question, best first.

        Hits under "Weak" have little to do with it, and one that is "disputed by" may be wrong.
        One marked "part" is an excerpt: history gives more.
        """
        async with self._client() as client:
            hits = await client.recall(
                query,
                limit,
                subject=subject or None,
                as_of=as_of or None,
                where=where,
                states=states,
                max_tokens=max_tokens,
                rerank=rerank,
            )
        return self._say.hits(hits, subject)

    async def brief(
        self,
        question: Annotated[str | None, Field(description="Leave it out for a profile.")] = None,
        subject: Subject = None,
        where: Where = None,
        max_tokens: Annotated[
            int, Field(ge=limits.BRIEF_TOKENS.start, le=MOST_TOKENS, description="Its budget.")
        ] = 1000,
    ) -> str:
        """Get a digest: key facts, open tasks and what is coming, or all that bears on a question.

        It suits the start of a conversation, and questions that count or list. It has no ids.
        """
        async with self._client() as client:
            brief = await client.brief(
                question, subject=subject or None, where=where, max_tokens=max_tokens
            )
        return capped(brief.text.splitlines(), "Ask more narrowly.")

    async def feedback(
        self,
        id: Annotated[str, Field(description="A memory's id, or a recall_id for all its hits.")],
        helpful: Annotated[bool, Field(description="False if it misled or was useless.")],
    ) -> str:
        """Say whether what you recalled helped. What helps ranks higher and is kept longer."""
        async with self._client() as client:
            rated = await client.feedback(self._ids.whole(id), helpful)
        lines = [f"{self._ids.short(each.id)} trust {each.trust:.2f}" for each in rated]
        return capped([f"Rated {len(rated)}.", *lines], "")

    async def forget(self, id: MemoryId, reason: Reason = "") -> str:
        """Fade a memory that is still true but no longer matters. It then ranks far lower.

        This deletes nothing. To delete for good, the user runs `ebbtide erase` on its whole id,
        which history gives.
        """
        async with self._client() as client:
            memory = await client.forget(self._ids.whole(id), reason=reason)
        return f"Faded {self._say.memory(memory)}"

    async def retract(self, id: MemoryId, reason: Reason = "") -> str:
        """Stop believing a memory that is wrong. It leaves recall, and stays in its history.

        If you know what is true instead, observe that with "supersedes".
        """
        async with self._client() as client:
            memory = await client.retract(self._ids.whole(id), reason=reason)
        return f"Retracted {self._say.memory(memory)}"

    async def restore(self, id: MemoryId, reason: Reason = "") -> str:
        """Undo: believe a memory again that was retired, retracted, faded or merged into another.

        What replaced it stays believed too, unless the two share a key.
        """
        async with self._client() as client:
            memory = await client.restore(self._ids.whole(id), reason=reason)
        return f"Restored {self._say.memory(memory)}"

    async def history(
        self,
        id: Annotated[str | None, Field(description="A memory's id.")] = None,
        entity: Annotated[
            str | None, Field(description="The name of a person or thing, in place of an id.")
        ] = None,
        subject: Annotated[str | None, Field(description="The subject that names it.")] = None,
    ) -> str:
        """Show how a belief changed, latest first, with its evidence and why each period ended.

        For an entity, show what holds of it, what used to, and what it is named with.
        """
        async with self._client() as client:
            if id and not (entity or subject):
                whole = self._ids.whole(id)
                return self._say.history(await client.history(whole), whole)
            if entity and not id:
                return self._say.entity(await client.entity(entity, subject=subject or None))
        raise ToolError("Give either an id alone, or an entity.")

    async def dream(
        self,
        dry_run: Annotated[bool, Field(description="Only report what would change.")] = False,
    ) -> str:
        """Consolidate now: fold repetitive memories into summaries, deleting nothing.

        This happens by itself when it is needed, so call it only if asked or after a large import.
        """

        def tell(at: DreamProgress) -> None:
            status.get().message = f"Phase {at.phase_number} of {at.phase_count}: {at.phase}."

        async with self._client() as client:
            return (await client.dream(dry_run=dry_run, on_progress=tell)).summary

    async def assess(self) -> str:
        """Report on the memory's health: its size, its signals and the upkeep that is planned."""
        async with self._client() as client:
            return replies.assessment(await client.assess())


async def _nearby(client: AsyncClient, result: RememberResult) -> list[Memory]:
    """The nearest beliefs that it left alone, weak matches too: those are what a judge misses."""
    stored = result.memory
    if stored.state is State.RETIRED:
        return []
    try:
        hits = await client.recall(
            result.observation.text[: limits.QUERY_BYTES // 4],
            NEARBY_SEARCHED,
            subject=stored.subject,
            states=[State.ACTIVE, State.SUPPRESSED, State.COMPRESSED],
            peek=True,
        )
    except EbbtideError:
        # The note is stored, and an error would have the agent tell it again.
        return []
    shown = {each.id for each in (stored, *result.disputed)}
    others = [each.memory for each in hits if each.memory.id not in shown]
    return [x for x in others if not x.is_abstraction and x.kind is not Kind.TALK][:NEARBY_SHOWN]
