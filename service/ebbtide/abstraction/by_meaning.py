"""Folds the memories that say one thing in different words, found on the association graph."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import networkx as nx
import numpy as np

from ebbtide.abstraction.cluster import NEIGHBOURS, link_nearest
from ebbtide.abstraction.editing import Abstractor
from ebbtide.abstraction.rules import membership, similarity
from ebbtide.abstraction.rules.membership import LEAST_GROUP, Traits, speaker_of
from ebbtide.abstraction.rules.similarity import LARGE_GROUP, Saying, Scale
from ebbtide.core.context import Context
from ebbtide.reading.claims import kind_of
from ebbtide.reading.templates import severity_json, template
from ebbtide_graph.abstraction import families
from ebbtide_graph.abstraction.dreaming import DreamReader
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import EdgeType, Memory, Placing

MOST_AROUND_A_PAGE = 200
MOST_SAYINGS = 16
KIN_TRIED = 3
# Reads follow ABSTRACTS for four steps.
DEEPEST = 3


async def fold_by_meaning(
    context: Context, draft: Draft, abstractor: Abstractor, page: Sequence[Memory]
) -> None:
    seeds = [each for each in page if _is_open(draft, each)]
    graph = await _graph_around(context, draft, seeds)
    kinds: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for memory in await draft.load(graph):
        if _is_open(draft, memory):
            kinds[memory.subject, severity_json(memory.metadata_json)].append(memory.id)
    new = {each.id for each in seeds}
    components = [
        component
        for ids in kinds.values()
        for component in nx.connected_components(graph.subgraph(ids))
        if len(component) > 1 and component & new and _support(draft, component) >= LEAST_GROUP
    ]
    sayings = await _sayings(draft, set().union(*components))
    for component in components:
        ordered = sorted(component, key=lambda each: draft.memories[each].sequence)
        grouper = _Grouper(
            context, draft, abstractor, {x: sayings[x] for x in ordered if sayings[x]}
        )
        await grouper.fold(new)


def _is_open(draft: Draft, memory: Memory) -> bool:
    could_join = similarity.could_join_a_group(memory)
    return could_join and membership.can_be_folded(memory, draft.policy, draft.now)


def _support(draft: Draft, ids: Iterable[str]) -> int:
    memories = (draft.memories[each] for each in ids)
    return sum(each.summary.support or each.observation_count for each in memories)


async def _graph_around(context: Context, draft: Draft, seeds: Sequence[Memory]) -> "nx.Graph[str]":
    """The seeds and what lies within two steps of them."""
    reader = DreamReader(draft.store, draft.namespace)
    unclustered = [each.id for each in seeds if each.marks.placing is Placing.CLUSTER]
    found = await link_nearest(context, draft, unclustered)
    found += await reader.similar([each.id for each in seeds], NEIGHBOURS)
    graph: nx.Graph[str] = nx.Graph((each.id, each.other_id) for each in found)
    ids = {each.id for each in seeds}
    around = [each for each in graph if each not in ids]
    near = [x.id for x in await draft.load(around[:MOST_AROUND_A_PAGE]) if _is_open(draft, x)]
    graph.add_edges_from((x.id, x.other_id) for x in await reader.similar(near, NEIGHBOURS))
    return graph.subgraph(ids.union([x for x in graph if x not in ids][:MOST_AROUND_A_PAGE]))


async def _sayings(draft: Draft, ids: Collection[str]) -> dict[str, list[Saying]]:
    """An abstraction speaks through some of its notes, one for each template."""
    notes: list[tuple[str, families.Leaf, int]] = []
    for memory_id, leaves in (await families.stored_leaves(draft, ids)).items():
        counts: Counter[tuple[str, ...]] = Counter()
        for leaf in leaves:
            counts[template(leaf.text).fixed] += leaf.observation_count
        examples = {template(leaf.text).fixed: leaf for leaf in leaves}
        if all(len(leaf.above) <= DEEPEST for leaf in leaves):
            notes += [(memory_id, examples[x], n) for x, n in counts.most_common(MOST_SAYINGS)]
    vectors = await DreamReader(draft.store, draft.namespace).vectors([x.id for _, x, _ in notes])
    sayings: dict[str, list[Saying]] = {each: [] for each in ids}
    for memory_id, leaf, count in notes:
        said = leaf.text, count, leaf.is_judged, kind_of(leaf.reading)
        sayings[memory_id].append(Saying(memory_id, vectors[leaf.id], *said))
    return sayings


class _Grouper:
    """Works through one connected part of the association graph."""

    def __init__(
        self,
        context: Context,
        draft: Draft,
        abstractor: Abstractor,
        sayings: dict[str, list[Saying]],
    ) -> None:
        self._context = context
        self._draft = draft
        self._abstractor = abstractor
        self._scale = Scale(context.embedder.unrelated_cosine)
        # Only those that no group has taken yet.
        self._sayings = sayings

    async def fold(self, new: Collection[str]) -> None:
        for ids in similarity.variants(self._of(self._sayings)):
            await self._apply(ids, "report one event about different things", cohesion=1.0)
        self._sayings = {
            memory_id: own
            for memory_id, own in self._sayings.items()
            if all(similarity.is_a_plain_remark(each.text, each.kind) for each in own)
        }
        kin = await self._kin([each for each in self._sayings if each in new])
        starts = [*nx.connected_components(kin), await self._dense_unjudged()]
        for start in sorted(starts, key=lambda ids: -_support(self._draft, ids)):
            group = similarity.core(self._of(start), self._scale)
            ids = {each.memory_id for each in group}
            if (
                len(group) >= similarity.LEAST_WORDINGS
                and _support(self._draft, ids) >= LARGE_GROUP
            ):
                others = self._of(self._sayings.keys() - ids)
                ids |= await self._near_enough(others, group, similarity.FRINGE)
            if group:
                cohesion = self._scale.cohesion(self._of(ids))
                await self._apply(ids, "say one thing in different words", cohesion=cohesion)

    def _of(self, ids: Collection[str]) -> list[Saying]:
        return [each for key, own in self._sayings.items() if key in ids for each in own]

    async def _kin(self, waiting: list[str]) -> "nx.Graph[str]":
        """Asks the judge outwards from the new memories, as far as it keeps agreeing."""
        kin: nx.Graph[str] = nx.Graph()
        kin.add_nodes_from(self._sayings)
        judged = [each for each in self._of(self._sayings) if each.is_judged]
        asked: set[frozenset[str]] = set()
        for memory_id in waiting:
            own = self._sayings[memory_id][0]
            if not own.is_judged:
                continue
            [nearness] = self._scale.nearness([own.vector], [each.vector for each in judged])
            nearest = [
                judged[at]
                for at in np.argsort(-nearness)
                if nearness[at] >= similarity.KIN_NEARNESS
            ]
            tries = KIN_TRIED
            for other in nearest[: 4 * KIN_TRIED]:
                pair = frozenset((own.text, other.text))
                is_settled = pair in asked or nx.has_path(kin, memory_id, other.memory_id)
                texts = [*map(similarity.without_incidentals, (own, other))]
                if not tries or is_settled or not similarity.may_be_kin(*texts):
                    continue
                asked.add(pair)
                tries -= 1
                if await self._context.judge.sameness(*texts) >= similarity.KIN_SAMENESS:
                    kin.add_edge(memory_id, other.memory_id)
                    if other.memory_id not in waiting:
                        waiting.append(other.memory_id)
        return kin

    async def _dense_unjudged(self) -> set[str]:
        unjudged = [each for each in self._of(self._sayings) if not each.is_judged]
        if len(unjudged) < LARGE_GROUP:
            return set()
        group = similarity.core(unjudged, self._scale)
        for bar in (similarity.FRINGE, similarity.DENSE):
            group = self._of(await self._near_enough(group, group, bar))
        is_dense = len(group) >= LARGE_GROUP and similarity.are_worded_freely(group)
        return {each.memory_id for each in group if is_dense}

    async def _near_enough(
        self, candidates: Sequence[Saying], group: Sequence[Saying], bar: float
    ) -> set[str]:
        anchor = next(iter(similarity.anchors(group)), None)
        if not (anchor and candidates):
            return set()
        whole = {
            each: near
            for each, near in zip(candidates, self._scale.to_others(candidates, group), strict=True)
            if near >= similarity.LEAST_FRINGE_NEARNESS and similarity.adds_nothing(each, group)
        }
        if not whole:
            return set()
        everyone = list(dict.fromkeys([*whole, *group]))
        texts = [similarity.remainder(each.text, anchor) for each in everyone]
        vectors = await self._context.embedder.embed(texts)
        rest = {x: replace(x, vector=vector) for x, vector in zip(everyone, vectors, strict=True)}
        partial = self._scale.to_others([rest[x] for x in whole], [rest[x] for x in group])
        votes = Counter(
            each.memory_id
            for each, near in zip(whole, partial, strict=True)
            if (whole[each] + near) / 2 >= bar
        )
        return {each for each, count in votes.items() if count > len(self._sayings[each]) / 2}

    async def _apply(self, ids: Collection[str], what_they_do: str, cohesion: float) -> None:
        draft = self._draft
        members = self._of_one_speaker([draft.memories[x] for x in self._sayings if x in ids])
        broad = [each for each in members if each.is_abstraction and not each.shape]
        target = max(broad, key=lambda each: each.summary.support, default=None)
        notes = [each for each in members if not each.is_abstraction]
        odd = membership.exceptions([Traits.of(each) for each in notes]) if notes else set()
        members = [each for each in members if each not in [notes[at] for at in odd]]
        members = await self._undisputed(members)
        sources = [each for each in members if each is not target]
        if len(members) < 2 or _support(draft, (each.id for each in members)) < LEAST_GROUP:
            return
        for member in members:
            del self._sayings[member.id]
        if target in members and target:
            voices = (each.source for each in members if speaker_of(each) is not None)
            draft.save(replace(target, source=next(voices, "")).with_summary(cohesion=cohesion))
            self._abstractor.fold(target.id, sources)
        else:
            reason = f"{len(sources)} memories {what_they_do}."
            self._abstractor.form(sources, reason, shape=None, cohesion=cohesion)

    def _of_one_speaker(self, members: list[Memory]) -> list[Memory]:
        speakers: Counter[str | None] = Counter()
        for member in members:
            speakers[speaker_of(member)] += _support(self._draft, [member.id])
        del speakers[None]
        usual = max(speakers, key=speakers.__getitem__, default=None)
        return [each for each in members if speaker_of(each) in (None, usual)]

    async def _undisputed(self, members: list[Memory]) -> list[Memory]:
        """Two notes that both restate a large group do not conflict, whatever was suspected."""
        draft = self._draft
        disputes = await draft.edges((each.id for each in members), EdgeType.CONTRADICTS)
        inside = {each.id for each in members}
        is_large = _support(draft, inside) >= LARGE_GROUP
        while open_ := [
            each
            for each in disputes
            if (ends := {each.start, each.end}) & inside and not (is_large and ends <= inside)
        ]:
            inside -= {end for each in open_ for end in (each.start, each.end)}
        if len(inside) < 2 or _support(draft, inside) < LEAST_GROUP:
            return []
        for dispute in disputes:
            if dispute.start in inside:
                draft.record(
                    "reconcile",
                    draft.memories[dispute.start],
                    "It and the note that disputed it both restate what many others say.",
                    evidence_id=dispute.end,
                    remove=[dispute],
                )
        return [each for each in members if each.id in inside]
