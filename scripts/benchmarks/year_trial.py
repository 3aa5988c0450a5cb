"""Lives one workload's year through the real service, under one kind of upkeep."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from random import Random
from typing import Any

import numpy as np

from ebbtide import Client, Hits
from ebbtide.api.embedded import RunningService
from ebbtide.core.context import Context
from ebbtide.upkeep.jobs import JOBS
from ebbtide_graph import database, statements
from ebbtide_graph.records import new_id
from ebbtide_graph.upkeep import measurements

from .year_workloads import START, WEEKS, Note, Question, Week

TOP = 5
FEEDBACK_SHARE = 0.2
# The service sends these by the wall clock, whatever upkeep does.
NOT_UPKEEP = ("admin/status/store", "admin/erasing/pending")
# What a timer would run: every job but those by which the loop judges and tunes itself.
TIMED_PHASES = [
    phase
    for name in (
        "sweep",
        "second_look",
        "dream",
        "cascade",
        "reconsolidate",
        "split",
        "prune_edges",
    )
    for phase in JOBS[name].phases
    if phase.name != "pace_boosts"
]


@dataclass(frozen=True)
class Arm:
    name: str
    # "none", "nightly", "after writes" or "loop".
    upkeep: str
    # Prune, suppress and compress.
    thresholds: tuple[float, float, float] = (0.22, 0.28, 0.45)


@dataclass
class Outcome:
    # One for each month, of: asked, right, hits, junk, examined, statements, scanned.
    months: list[dict[str, int]] = field(default_factory=lambda: [{} for _ in range(12)])
    active: list[int] = field(default_factory=lambda: [0] * 12)
    suppress_threshold: list[float] = field(default_factory=lambda: [0.0] * 12)
    undone_runs: int = 0

    def add(self, week: int, **counts: int) -> None:
        month = self.months[month_of(week)]
        for name, count in counts.items():
            month[name] = month.get(name, 0) + count

    def total(self, name: str, first_month: int = 0) -> int:
        return sum(month.get(name, 0) for month in self.months[first_month:])

    def right(self, first_month: int = 0) -> float:
        return 100 * self.total("right", first_month) / max(1, self.total("asked", first_month))


def month_of(week: int) -> int:
    return min(11, week * 12 // WEEKS)


class SimulatedClock:
    """It creeps on at each reading, as a real one does."""

    def __init__(self) -> None:
        self.now = START

    def __call__(self) -> datetime:
        self.now += timedelta(microseconds=100)
        return self.now


def instrument(context: Context) -> Counter[str]:
    """Caches the models' outputs. Returns a live count of the statements sent to Neo4j."""
    embed, read = _cached(context.embedder.embed), _cached(context.reader.read)
    embed_query = context.embedder.embed_query
    queries: dict[str, Any] = {}

    async def embed_all(texts: Sequence[str]) -> Any:
        return np.array(await embed(texts)).reshape(len(texts), context.embedder.dimensions)

    async def embed_one(query: str) -> Any:
        if query not in queries:
            queries[query] = await embed_query(query)
        return queries[query]

    vars(context.embedder).update(embed=embed_all, embed_query=embed_one)
    vars(context.reader).update(read=read)

    sent: Counter[str] = Counter()

    def counted(name: str) -> str:
        sent[name] += name not in NOT_UPKEEP
        return statements.statement(name)

    vars(database).update(statement=counted)
    return sent


def _cached(
    compute: Callable[[list[Any]], Awaitable[Any]],
) -> Callable[[Sequence[Any]], Awaitable[list[Any]]]:
    known: dict[Any, Any] = {}

    async def look_up(items: Sequence[Any]) -> list[Any]:
        if new := [each for each in dict.fromkeys(items) if each not in known]:
            known.update(zip(new, await compute(new), strict=True))
        return [known[each] for each in items]

    return look_up


class Trial:
    def __init__(
        self, service: RunningService, clock: SimulatedClock, sent: Counter[str], client: Client
    ) -> None:
        self._service = service
        self._clock = clock
        self._sent = sent
        self._client = client
        self._ids: dict[Note, str] = {}
        self._kinds: dict[str, str] = {}
        self._outcome = Outcome()

    def live(self, weeks: Sequence[Week], arm: Arm, *, feedback: bool, seed: int) -> Outcome:
        self._clock.now = START
        prune, suppress, compress = arm.thresholds
        self._client.update_policy(
            prune_threshold=prune,
            suppress_threshold=suppress,
            compress_threshold=compress,
            paused=arm.upkeep != "loop",
        )
        random = Random(seed)
        try:
            for number, week in enumerate(weeks):
                self._clock.now = week.ends_at
                for question in week.questions:
                    self._ask(number, question, random.random() < FEEDBACK_SHARE and feedback)
                if week.notes:
                    self._write(week.notes)
                self._tend(number, week, arm)
        finally:
            # The next trial turns the clock back, and its loop must not come here.
            self._client.update_policy(paused=True)
        for run in self._client.runs():
            self._outcome.add((run.started_at - START).days // 7 - 1, examined=run.examined)
            self._outcome.undone_runs += run.status == "undone"
        return self._outcome

    def _write(self, notes: Sequence[Note]) -> None:
        notes = sorted(notes, key=lambda each: each.at)
        results = self._client.remember_many(
            {"text": n.text, "observed_at": n.at, "importance": n.importance, "judge": n.judge}
            for n in notes
        )
        for note, result in zip(notes, results, strict=True):
            if result.error is not None:
                raise result.error
            self._ids[note] = result.memory.id
            self._kinds[result.memory.id] = note.kind

    def _ask(self, week: int, question: Question, gives_feedback: bool) -> None:
        hits = self._client.recall(question.text, limit=TOP)
        right = [
            each.memory.id
            for each in hits
            if each.memory.id == self._ids[question.answer]
            or (each.memory.is_abstraction and self._stands_for(each.memory.id, question))
        ]
        junk = self._junk(hits, question)
        self._outcome.add(week, asked=1, right=bool(right), hits=len(hits), junk=junk)
        if gives_feedback and hits:
            self._client.feedback(right[0] if right else hits.recall_id, helpful=bool(right))

    def _stands_for(self, abstraction_id: str, question: Question) -> bool:
        if self._client.get(self._ids[question.answer]).abstraction_id != abstraction_id:
            return False
        return question.value.lower() in self._client.get(abstraction_id).text.lower()

    def _junk(self, hits: Hits, question: Question) -> int:
        stale = {self._ids[each] for each in question.stale} - {self._ids[question.answer]}
        kinds = [kind for each in hits if (kind := self._kinds.get(each.memory.id))]
        return sum(each.memory.id in stale for each in hits) + len(kinds) - len(set(kinds))

    def _tend(self, number: int, week: Week, arm: Arm) -> None:
        service, name = self._service, self._client.namespace
        service.run(service.context.usage.flush())
        before = self._sent.total()
        for night in range({"none": 0, "after writes": len(week.notes[:1])}.get(arm.upkeep, 7)):
            self._clock.now = week.ends_at + timedelta(days=night, hours=20)
            if arm.upkeep == "loop":
                service.catch_up()
            else:
                self._outcome.add(number, examined=service.run(_run_timed(service.context, name)))
        self._outcome.add(number, statements=self._sent.total() - before)
        sizes = service.run(measurements.sizes(service.context.store.database, name))
        self._outcome.add(number, scanned=7 * (sizes["active"] + sizes["suppressed"]))
        self._outcome.active[month_of(number)] = sizes["active"]
        policy = self._client.policy()
        self._outcome.suppress_threshold[month_of(number)] = policy.suppress_threshold


async def _run_timed(context: Context, namespace: str) -> int:
    examined, run_id = 0, new_id("run")
    for phase in TIMED_PHASES:
        cursor = None
        while True:
            run_page = partial(phase.run_page, context, cursor=cursor)
            page = await context.editor.edit(namespace, run_page, run_id=run_id)
            examined += page.examined
            if (cursor := page.cursor) is None:
                break
    return examined
