"""Gives what holds of one entity, what used to, and the entities that are named beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ebbtide.core.context import Context
from ebbtide.errors import InvalidArgumentError, NotFoundError
from ebbtide.limits import PAGE_BYTES
from ebbtide.recall.candidates import ORDINARY_STATES
from ebbtide.recall.rules import forms
from ebbtide_graph.database import Database
from ebbtide_graph.entities.lookups import Belief, Known, beliefs_naming, look_up
from ebbtide_graph.entities.names import MOST_WORDS, key_of, relative_key
from ebbtide_graph.recall.search import Scope
from ebbtide_graph.records import MemoryView, State

MOST_KEYS = 8
MOST_NEIGHBOURS = 50
MOST_IDS_OF_A_NEIGHBOUR = 20
# Edges read for each belief that is wanted, since upkeep may have hidden some.
SURPLUS = 3


@dataclass(frozen=True, slots=True)
class Entity:
    # The fullest first.
    names: list[str]
    current: list[MemoryView]
    former: list[MemoryView]
    # Each with the ids of current beliefs that name both.
    neighbours: list[tuple[str, list[str]]]
    namesakes: list[str]
    cut: bool


async def entity(
    context: Context, namespace: str, name: str, subject: str | None, source: str | None, limit: int
) -> Entity:
    database, now = context.store.database, context.clock()
    scope = Scope(namespace=namespace, subject=subject, states=ORDINARY_STATES, ends_after=now)
    key = await _key(database, scope, name, source)
    known = await _all_about(database, scope, key)
    names = {x: known.names[x] for x in forms.keys_of_entity(key, known) if x in known.names}
    names = dict([*names.items()][::-1][:MOST_KEYS])
    namesakes = [known.names[each] for each in forms.namesakes(key, known)]
    if not names and not namesakes:
        raise NotFoundError(f"No memory in the namespace {namespace!r} names {name!r}.")

    ended = Scope(namespace=namespace, subject=subject, states=tuple(State), ends_by=now)
    current, former = [await _beliefs(database, each, names, limit) for each in (scope, ended)]
    held, ended_ids = [
        await context.store.fitting(namespace, [x.id for x in each[:limit]], PAGE_BYTES)
        for each in (current, former)
    ]
    views = await context.store.views(namespace, [*held, *ended_ids])
    return Entity(
        names=[*names.values()] or [name],
        current=[views[each] for each in held],
        former=sorted(
            (views[each] for each in ended_ids),
            key=lambda each: each.memory.ends_at,
            reverse=True,
        ),
        neighbours=await _neighbours(database, scope, current[:limit], names),
        namesakes=namesakes,
        cut=len(current) > len(held) or len(former) > len(ended_ids),
    )


async def _key(database: Database, scope: Scope, name: str, source: str | None) -> str:
    """ "My sister" is the user's own unless `source` says whose, or only one speaker has one."""
    anyones = relative_key(name.lower(), scope.subject, None)
    key = " ".join(key_of(name).split(" ")[: MOST_WORDS + 1])
    if not key:
        raise InvalidArgumentError("name has no letter or digit.")
    if not anyones:
        return key
    own = relative_key(name.lower(), scope.subject or "", source or "") or key
    known = await look_up(database, scope, keys=[key, own, anyones])
    found = next((each for each in (own, key) if each in known.names), None)
    theirs = known.longer[anyones] if source is None else []
    if not found and len(theirs) > 1:
        raise InvalidArgumentError(f"Several people have said {name!r}. Give a subject or source.")
    return found or next(iter(theirs), own)


async def _all_about(database: Database, scope: Scope, key: str) -> Known:
    """From "Ines" to "Ines Marr", from there to "my sister", and on to her other names."""
    keys = {key}
    for _ in range(3):
        known = await look_up(database, scope, keys=keys)
        joined = forms.forms_of(key, known)
        if keys >= (wanted := {*joined, *forms.same_as(joined, known)}):
            break
        keys |= wanted
    return known


async def _beliefs(
    database: Database, scope: Scope, names: dict[str, str], limit: int
) -> list[Belief]:
    """Latest first, and forgotten ones last. More than `limit` means that there are more."""
    found = await beliefs_naming(database, scope, names, reach=SURPLUS * limit, limit=limit + 1)
    beliefs = {
        belief.id: belief
        for key, name in names.items()
        for belief in found[key]
        if forms.is_named_by(belief, key, name)
    }
    return sorted(beliefs.values(), key=lambda x: (not x.forgotten, x.recency), reverse=True)


async def _neighbours(
    database: Database, scope: Scope, beliefs: Sequence[Belief], own: dict[str, str]
) -> list[tuple[str, list[str]]]:
    ids: dict[str, list[str]] = {}
    for belief in beliefs:
        for named in sorted(belief.names):
            if named.key not in own:
                ids.setdefault(named.key, []).append(belief.id)
    keys = sorted(ids, key=lambda each: -len(ids[each]))[:MOST_NEIGHBOURS]
    known = await look_up(database, scope, keys=keys)
    joined: dict[str, dict[str, None]] = {}
    for key in keys:
        fullest = forms.keys_of_entity(key, known)[-1]
        joined.setdefault(fullest if fullest in known.names else key, {}).update(
            dict.fromkeys(ids[key])
        )
    ranked = sorted(joined.items(), key=lambda each: -len(each[1]))
    return [(known.names[key], [*shared][:MOST_IDS_OF_A_NEIGHBOUR]) for key, shared in ranked]
