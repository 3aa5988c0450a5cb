"""Carries out what an agent says of two notes. Where the judge had a part, it gets the answer."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from ebbtide import AsyncClient, Event, Memory
from ebbtide.errors import FailedPreconditionError

Verdict = Literal["retire", "both", "reverse", "same"]


class Pair(BaseModel):
    model_config = ConfigDict(extra="forbid")

    old: Annotated[str, Field(description="The id of the earlier belief.")]
    new: Annotated[str, Field(description="The id of the later note.")]
    verdict: Annotated[
        Verdict,
        Field(
            description="retire: new replaces old. both: both are true, which undoes a retirement "
            "or merge and ends a dispute. reverse: old holds, and new is retired. "
            "same: their merge was right."
        ),
    ]


async def settle(
    client: AsyncClient, old: str, new: str, verdict: Verdict, reason: str
) -> list[Memory]:
    """Gives the two as they then stand."""
    if verdict == "both":
        return await client.keep_both(old, new, reason=reason)
    if verdict == "same":
        merge = await _decision(client, old, new)
        if not merge or merge.action != "merge":
            raise FailedPreconditionError("These were not merged. To keep only one, say retire.")
        return await client.review(merge.id, "right", reason=reason)
    if old.startswith("obs_") or new.startswith("obs_"):
        # A merged note needs a memory of its own before it can win or lose.
        old, new = (each.id for each in await client.keep_both(old, new, reason=reason))
    loser, winner = (old, new) if verdict == "retire" else (new, old)
    decision = await _decision(client, old, new)
    if decision and decision.action != "merge":
        answer = "right" if decision.memory_id == loser else "reversed"
        return await client.review(decision.id, answer, reason=reason)
    if (await client.get(winner)).retired_by == loser:
        await client.restore(winner, reason=reason)
    resolved = await client.resolve(winner, loser, reason=reason)
    return [resolved.loser, resolved.winner]


async def _decision(client: AsyncClient, one: str, other: str) -> Event | None:
    """The judge's latest word on the two."""
    found = [
        event
        for side in (one, other)
        if not side.startswith("obs_")
        for period in await client.history(side)
        for event in period.events
        if {event.memory_id, event.evidence_id} == {one, other}
        and event.action in ("retire", "merge", "dispute")
        and event.confidence is not None
    ]
    return max(found, key=lambda each: each.at, default=None)
