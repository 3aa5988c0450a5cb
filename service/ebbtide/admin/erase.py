"""Deletes for good. An erasure is stored before it begins, so one that is cut short resumes."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ebbtide.admin.erase_derived import remove_observations
from ebbtide.admin.erase_quoters import Quoters
from ebbtide.beliefs.changes import load_observation, load_one
from ebbtide.core.context import Context
from ebbtide_graph.admin import erasing
from ebbtide_graph.admin.erasing import Erasure, Match, Selector
from ebbtide_graph.admin.status import namespace_statuses
from ebbtide_graph.draft import Draft
from ebbtide_graph.errors import StoreUnavailableError
from ebbtide_graph.records import Condition, Kind, Observation
from ebbtide_graph.tenants import working_for

RESUME_EVERY_SECONDS = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Erased:
    memories: int = 0
    observations: int = 0


class Eraser:
    """With `dry_run`, each method only counts."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._database = context.store.database

    async def by_id(self, namespace: str, target_id: str, *, dry_run: bool = False) -> Erased:
        quoters = await self._quoters(namespace)

        async def erase(draft: Draft) -> Erased:
            leaving = await _named(draft, target_id)
            return Erased(*await remove_observations(self._context, draft, leaving, quoters))

        return await self._context.editor.edit(namespace, erase, dry_run=dry_run)

    async def matching(
        self,
        namespace: str,
        subject: str | None,
        conditions: Sequence[Condition],
        *,
        dry_run: bool = False,
    ) -> Erased:
        up_to = (await self._context.store.namespace(namespace)).sequence
        selector = Selector(subject=subject, conditions=tuple(conditions), up_to=up_to)
        memories = observations = after = 0
        while matches := await erasing.page_of_matches(self._database, namespace, selector, after):
            memories += sum(each.is_whole for each in matches)
            observations += sum(len(each.observation_ids) for each in matches)
            after = matches[-1].sequence
        if not dry_run:
            await self._finish(await erasing.begin_erasure(self._database, namespace, selector))
        return Erased(memories, observations)

    async def namespace(self, namespace: str, *, dry_run: bool = False) -> Erased:
        held = await namespace_statuses(self._database, self._context.clock(), only=namespace)
        if not dry_run:
            await self._context.usage.flush()
            await erasing.close_namespace(self._database, namespace)
            await self._empty(namespace)
        return Erased(
            sum(sum(each.memories.values()) for each in held),
            sum(each.observations for each in held),
        )

    async def keep_resuming(self) -> None:
        """Any replica may finish any erasure, even beside the call that began it."""
        while True:
            try:
                pending = await erasing.pending_erasures(self._database)
            except Exception:
                # The watch on the store reports this.
                pending = []
            for erasure in pending:
                try:
                    with working_for(erasure.namespace):
                        await self._finish(erasure)
                except StoreUnavailableError:
                    continue
                except Exception:
                    log.exception("An erasure failed.", extra={"namespace": erasure.namespace})
            await asyncio.sleep(RESUME_EVERY_SECONDS)

    async def _finish(self, erasure: Erasure) -> None:
        if (selector := erasure.selector) is None:
            await self._empty(erasure.namespace)
            return
        after: int | None = 0
        quoters = await self._quoters(erasure.namespace)
        while after is not None:
            await self._context.usage.flush()
            after = await self._context.editor.edit(
                erasure.namespace, partial(self._erase_page, selector, after, quoters)
            )
        whole_subject = None if selector.conditions else selector.subject
        await erasing.end_erasure(self._database, erasure, whole_subject)

    async def _quoters(self, namespace: str) -> Quoters:
        """The one long read comes before the namespace's turn is taken, so writers go on."""
        await self._context.usage.flush()
        quoters = Quoters(self._context, namespace)
        await quoters.catch_up()
        return quoters

    async def _empty(self, namespace: str) -> None:
        while await erasing.empty_a_page(self._database, namespace):
            pass

    async def _erase_page(
        self, selector: Selector, after: int, quoters: Quoters, draft: Draft
    ) -> int | None:
        """Where the next page begins, or None if there was nothing left."""
        matches = await erasing.page_of_matches(self._database, draft.namespace, selector, after)
        if not matches:
            return None
        await remove_observations(self._context, draft, await _matched(draft, matches), quoters)
        return matches[-1].sequence


async def _matched(draft: Draft, matches: Sequence[Match]) -> list[Observation]:
    wanted = {each for match in matches for each in match.observation_ids}
    observations = await draft.store.observations(
        draft.namespace, [each.memory_id for each in matches]
    )
    return [each for each in observations if each.id in wanted]


async def _named(draft: Draft, target_id: str) -> list[Observation]:
    """The observations that an id stands for."""
    if target_id.startswith("obs_"):
        observation = await load_observation(draft, target_id)
        memory = await load_one(draft, observation.memory_id)
        return await draft.observations(memory.id) if memory.is_abstraction else [observation]
    latest = await draft.observations((await load_one(draft, target_id)).id)
    found: dict[str, Observation] = {}
    # Each note that it was part of says the same, in all of its wordings.
    while latest := [each for each in latest if each.id not in found]:
        found |= {each.id: each for each in latest}
        origins = [each.excerpt_of for each in latest if each.excerpt_of]
        wholes = (await draft.store.observations_by_id(draft.namespace, origins)).values()
        notes = [x.id for x in await draft.load(x.memory_id for x in wholes) if x.kind != Kind.TURN]
        latest = await draft.store.observations(draft.namespace, notes)
    return list(found.values())
