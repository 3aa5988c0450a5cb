"""Makes, rewrites and dissolves abstractions inside a draft, for upkeep and for erasure."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import timedelta

from ebbtide.abstraction.rules import patterns, summaries
from ebbtide.abstraction.rules.membership import speaker_of
from ebbtide.abstraction.rules.patterns import Companion, Remark
from ebbtide.beliefs.rules.transitions import Move, moved
from ebbtide.core.context import Context
from ebbtide.core.notes import embed_wordings, led_by
from ebbtide.reading.claims import ClaimKind, kind_of
from ebbtide.reading.repeats import fingerprint
from ebbtide.reading.templates import severity_json
from ebbtide.retention.rules import fading
from ebbtide.retention.rules.associations import association
from ebbtide_graph.abstraction import families
from ebbtide_graph.abstraction.families import Family, Said
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import (
    Association,
    Edge,
    EdgeType,
    Kind,
    Memory,
    Observation,
    Placing,
    State,
    Summary,
    new_id,
)

MOST_REMARKS = 1500
MOST_MENTIONED = 3
# A single memory needs a rhythm in this many observations to be worth an abstraction.
LEAST_FOR_A_LONE_RHYTHM = 20


async def rebuild(
    context: Context, draft: Draft, abstraction_id: str, without: Collection[str] = ()
) -> Memory:
    """Words an abstraction afresh, as if the memories in `without` were gone, or dissolves it."""
    return await Abstractor(context, draft, without).rewrite(abstraction_id)


async def dissolve(
    draft: Draft,
    abstraction_id: str,
    reason: str,
    *,
    action: str = "dissolve",
    without: Collection[str] = (),
) -> list[Memory]:
    """Returns the sources that are active again."""
    edges = await draft.edges([abstraction_id], EdgeType.ABSTRACTS, EdgeType.MENTIONS)
    held = [each for each in edges if each.start == abstraction_id and each.end not in without]
    sources = {each.end: each for each in held if each.type is EdgeType.ABSTRACTS}
    released = [
        draft.record(
            "release",
            moved(source, Move.RELEASE).with_marks(provisional=True, due_at=draft.now),
            "The abstraction that stood for it was taken apart.",
            evidence_id=abstraction_id,
            remove=[sources[source.id]],
        )
        for source in await draft.load(sources)
        if source.state is State.COMPRESSED
    ]
    abstraction = unscheduled(settled(draft.memories[abstraction_id]))
    ended = moved(abstraction, Move.RETIRE, max(draft.now, abstraction.valid_from))
    draft.record(action, replace(ended, first_wording=None).with_summary(stale=False), reason)
    return released


def settled(memory: Memory) -> Memory:
    return memory.with_marks(provisional=False, placing=Placing.CLUSTER)


def unscheduled(memory: Memory) -> Memory:
    return memory.with_marks(due_at=None, cascade_stamp=None, standing=None)


def has_a_lone_rhythm(times: Sequence[int]) -> bool:
    return len(times) >= LEAST_FOR_A_LONE_RHYTHM and patterns.weekly_rhythm(times) is not None


class Abstractor:
    """Gathers a draft's foldings, and then words each abstraction that they touched once."""

    def __init__(self, context: Context, draft: Draft, without: Collection[str] = ()) -> None:
        self._context = context
        self._draft = draft
        self._without = without
        self._touched: dict[str, None] = {}
        self._said: dict[str, list[Said]] = {}

    def form(
        self, sources: Sequence[Memory], reason: str, *, shape: str | None, cohesion: float
    ) -> Memory:
        draft, model = self._draft, sources[0]
        sequence = draft.next_sequence()
        speakers = list(filter(None, map(speaker_of, sources)))
        blank = Memory(
            id=new_id("mem"),
            namespace=draft.namespace,
            sequence=sequence,
            kind=Kind.ABSTRACTION,
            text="",
            wording_id="",
            subject=model.subject,
            source=next(iter(speakers), ""),
            metadata_json=severity_json(model.metadata_json),
            valid_from=model.valid_from,
            opening_sequence=sequence,
            last_observed_at=model.last_observed_at,
            observation_count=0,
            shape=shape,
            usage=fading.unused(model.last_observed_at),
            summary=Summary(cohesion=cohesion),
        )
        self.fold(draft.record("abstract", blank, reason).id, sources)
        return draft.memories[blank.id]

    def fold(self, abstraction_id: str, sources: Sequence[Memory]) -> None:
        draft = self._draft
        for source in sources:
            # What the cascade keeps on a memory is bookkeeping, and no part of an undo.
            current = draft.save(unscheduled(settled(draft.memories[source.id])))
            draft.record(
                "compress",
                moved(current, Move.COMPRESS),
                "An abstraction now stands for it and for notes like it.",
                evidence_id=abstraction_id,
                add=[_abstracts(draft, abstraction_id, source.id)],
            )
        self.touch(abstraction_id)

    def release(self, abstraction_id: str, source: Memory, reason: str) -> None:
        self._draft.record(
            "release",
            moved(source, Move.SURFACE).with_marks(due_at=self._draft.now),
            reason,
            evidence_id=abstraction_id,
            remove=[_abstracts(self._draft, abstraction_id, source.id)],
        )
        self.touch(abstraction_id)

    def touch(self, abstraction_id: str) -> None:
        self._touched[abstraction_id] = None

    async def finish(self) -> None:
        """Children come before their parents, whose words and counts rest on theirs."""
        while self._touched:
            views = await self._draft.views(self._touched)
            await families.read_ahead(self._draft, self._touched, self._without)
            await self._draft.edges(self._touched, EdgeType.MENTIONS)
            parents = {each.abstraction_id for each in views}
            for view in sorted(views, key=lambda each: each.memory.id in parents):
                self._touched.pop(view.memory.id, None)
                if view.memory.state is not State.RETIRED:
                    await self.rewrite(view.memory.id)
                if view.abstraction_id:
                    self.touch(view.abstraction_id)

    async def rewrite(self, abstraction_id: str) -> Memory:
        draft = self._draft
        [abstraction] = await draft.load([abstraction_id])
        if abstraction.summary.stale:
            for stray in await draft.load(await families.strays(draft, abstraction_id)):
                if stray.state is not State.COMPRESSED:
                    draft.drop_edge(_abstracts(draft, abstraction_id, stray.id))
        family = await families.family(draft, abstraction, self._without)
        if family is None or not _is_worth_keeping(family):
            reason = "Too few of its sources are left."
            await dissolve(draft, abstraction_id, reason, without=self._without)
            return draft.memories[abstraction_id]

        times = [each for leaf in family.leaves for each in leaf.times]
        said = summaries.statement(
            [leaf.text for leaf in family.leaves], is_complete=family.is_complete
        )
        companion = await self._companion(abstraction, family, times)
        rhythms = patterns.weekly_rhythm(times), patterns.daily_rhythm(times)
        text = summaries.summary(
            said,
            support=family.totals.support,
            first=family.totals.first,
            last=family.totals.last,
            latest_text=family.latest_text,
            is_complete=family.is_complete,
            rhythms=[each for each in rhythms if each],
            companion=companion,
        )
        grown = replace(_grown(abstraction, family), first_wording=said.example)
        grown = grown.with_summary(stale=False).with_marks(due_at=draft.now)
        if text == abstraction.text and not self._without:
            return draft.save(grown)
        version = await self._add_version(abstraction, text, said.gist)
        await self._mention(abstraction_id, companion)
        versions = abstraction.observation_count + 1
        draft.save(replace(abstraction, observation_count=versions))
        grown = replace(grown, text=text, wording_id=version.id, observation_count=versions)
        grown = grown.with_summary(gist=said.gist)
        if abstraction_id not in draft.stored:
            return draft.save(grown)
        reason = f"Its sources changed. It stands for {family.totals.support:,} observations."
        return draft.record("revise", grown, reason, evidence_id=version.id)

    async def _add_version(self, abstraction: Memory, text: str, gist: str) -> Observation:
        draft, embedder = self._draft, self._context.embedder
        if abstraction.text:
            draft.drop_passages(abstraction.id, _fingerprint(abstraction, abstraction.text))
        version = Observation(
            id=new_id("obs"),
            namespace=draft.namespace,
            sequence=draft.next_sequence(),
            memory_id=abstraction.id,
            text=text,
            fingerprint=_fingerprint(abstraction, text),
            observed_at=draft.now,
            recorded_at=draft.now,
        )
        draft.observe(version)
        wording = led_by(gist, text, await embed_wordings(embedder, [gist, text]))
        draft.add_passages(wording.passages(abstraction.id, version.fingerprint))
        return version

    async def _companion(
        self, abstraction: Memory, family: Family, times: Sequence[int]
    ) -> Companion | None:
        if not patterns.could_have_a_pattern(times):
            return None
        if abstraction.subject not in self._said:
            self._said[abstraction.subject] = await families.said_about(
                self._draft, abstraction.subject, self._draft.now + timedelta(days=1), MOST_REMARKS
            )
        said = self._said[abstraction.subject]
        # Before the oldest remark that was read, nothing is known of what else went on.
        known_from = said[-1].at if len(said) == MOST_REMARKS else min(times)
        own = {leaf.id for leaf in family.leaves}.union(self._without)
        inner = {abstraction.id}.union(*(leaf.above for leaf in family.leaves))
        remarks = [
            Remark(each.memory_id, each.text, each.at)
            for each in said
            if each.memory_id not in own
            and inner.isdisjoint(each.above)
            and kind_of(each.reading) is not ClaimKind.TALK
        ]
        known = [each for each in times if each >= known_from]
        return patterns.companion(known, {leaf.text for leaf in family.leaves}, remarks)

    async def _mention(self, abstraction_id: str, companion: Companion | None) -> None:
        """Erasure follows these edges, so that a topic's words go when its notes do."""
        draft = self._draft
        for edge in await draft.edges([abstraction_id], EdgeType.MENTIONS):
            draft.drop_edge(edge)
        if not companion:
            return
        for view in await draft.views(companion.memory_ids[:MOST_MENTIONED]):
            other = view.memory.id
            draft.put_edge(
                Edge(type=EdgeType.MENTIONS, start=abstraction_id, end=other, at=draft.now)
            )
            draft.put_edge(
                association(
                    abstraction_id,
                    view.abstraction_id or other,
                    Association.CO_OCCURS,
                    companion.share,
                    draft.now,
                    draft.policy,
                )
            )


def _abstracts(draft: Draft, abstraction_id: str, source_id: str) -> Edge:
    return Edge(type=EdgeType.ABSTRACTS, start=abstraction_id, end=source_id, at=draft.now)


def _is_worth_keeping(family: Family) -> bool:
    return len(family.leaves) > 1 or has_a_lone_rhythm(family.leaves[0].times)


def _grown(abstraction: Memory, family: Family) -> Memory:
    """Support moves importance and stability by steps, so what a caller did to them stays."""
    totals = family.totals
    highest = max(leaf.importance for leaf in family.leaves)
    importance = summaries.importance(highest, totals.support)
    stability = summaries.stability(fading.INITIAL_STABILITY_DAYS, totals.support)
    if abstraction.summary.support:
        gain = importance - summaries.importance(highest, abstraction.summary.support)
        gain = 0.0 if abstraction.feedback.forgotten else gain
        importance, priority = abstraction.importance + gain, abstraction.priority + gain
        before = summaries.stability(fading.INITIAL_STABILITY_DAYS, abstraction.summary.support)
        stability *= abstraction.usage.stability / before
    else:
        priority = importance
    reviewed_at = max(abstraction.usage.reviewed_at, totals.last)
    return replace(
        abstraction.with_summary(support=totals.support),
        valid_from=totals.first,
        last_observed_at=totals.last,
        importance=min(1.0, max(0.0, importance)),
        priority=min(1.0, max(0.0, priority)),
        usage=replace(abstraction.usage, stability=stability, reviewed_at=reviewed_at),
    )


def _fingerprint(abstraction: Memory, text: str) -> str:
    return fingerprint(abstraction.namespace, abstraction.subject, text, "")
