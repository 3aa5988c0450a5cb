"""Ebbtide through gRPC, and the two obvious methods that the beliefs benchmark sets beside it."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from uuid import uuid4

import numpy as np

from ebbtide import Client
from ebbtide.api.embedded import RunningService
from ebbtide.client.results import State
from ebbtide.models.catalogue import JUDGE
from ebbtide.models.embedder import Embedder
from ebbtide.models.judge.verdicts import Relation
from ebbtide.models.loading import build
from ebbtide.models.network import Network, softmax
from ebbtide_graph.records import Vector

from .beliefs_trials import Fate, Note

# (earlier, later, cosine) to a verdict.
Rule = Callable[[str, str, float], Relation]


@dataclass
class Cost:
    writes: int = 0
    pairs: int = 0
    seconds: float = 0

    def __str__(self) -> str:
        return (
            f"{self.writes:,} writes, {self.pairs / self.writes:.2f} pairs and "
            f"{1000 * self.seconds / self.writes:.0f} ms a write"
        )


class ServiceStore:
    def __init__(self, service: RunningService) -> None:
        self._service = service
        self._client = self._connect()
        self._cost = Cost()

    def load(self, notes: Sequence[Note]) -> list[Fate]:
        self._client.close()
        client = self._client = self._connect()
        started = time.perf_counter()
        answers = client.remember_many(
            {"text": note.text, "observed_at": note.at, "subject": note.subject} for note in notes
        )
        results = [answer for answer in answers if answer.error is None]
        if len(results) < len(notes):
            raise RuntimeError(f"refused: {[each.error for each in answers if each.error][:3]}")
        self._cost.seconds += time.perf_counter() - started
        self._cost.writes += len(notes)
        self._cost.pairs += sum(result.pairs_judged for result in results)
        client.dream()
        client.maintain()
        memories = {memory.id: memory for memory in client.list(states=list(State))}
        # Upkeep merges two memories by retiring the repeat into the first.
        absorbed = {
            period.memory.id
            for memory in memories.values()
            if memory.valid_to == memory.valid_from
            for period in client.history(memory.id)
            if period.memory.id == memory.id
            and any(x.action == "merge" and x.run_id for x in period.events)
        }
        return [
            Fate(
                merged=result.outcome == "merged" or memory.id in absorbed,
                retired=memory.state is State.RETIRED and memory.id not in absorbed,
                hidden=memory.state in (State.SUPPRESSED, State.ARCHIVED),
                compressed=memory.state is State.COMPRESSED,
                disputed=bool(memory.disputed_by),
            )
            for result in results
            for memory in [memories[result.memory.id]]
        ]

    def ask(self, question: str, as_of: datetime | None = None) -> list[str]:
        return [hit.memory.text for hit in self._client.recall(question, as_of=as_of, peek=True)]

    def take_cost(self) -> Cost:
        """The cost of the writes since it was last taken."""
        cost, self._cost = self._cost, Cost()
        return cost

    def _connect(self) -> Client:
        service = self._service
        return Client(namespace=uuid4().hex, address=service.address, api_key=service.api_key)


class RuleStore:
    """In memory: applies a rule to a note's three nearest beliefs, and recalls by cosine."""

    def __init__(self, embedder: Embedder, rule: Rule) -> None:
        self._embedder = embedder
        self._rule = rule
        self._texts: list[str] = []
        self._vectors: Vector = np.empty(0, np.float32)
        self._starts = self._ends = np.empty(0)

    def load(self, notes: Sequence[Note]) -> list[Fate]:
        now = datetime.now(UTC)
        texts = self._texts = [note.text for note in notes]
        self._vectors = asyncio.run(self._embedder.embed(texts))
        starts = self._starts = np.array([(note.at or now).timestamp() for note in notes])
        ends = self._ends = np.full(len(notes), np.inf)
        merged = set()
        stored: dict[str | None, list[int]] = defaultdict(list)
        for new, note in enumerate(notes):
            beliefs = [old for old in stored[note.subject] if ends[old] > starts[new]]
            cosines = self._vectors[beliefs] @ self._vectors[new]
            for at in np.argsort(-cosines)[:3]:
                earlier, later = sorted([beliefs[at], new], key=lambda n: starts[n])
                relation = self._rule(texts[earlier], texts[later], float(cosines[at]))
                if relation is Relation.SUPERSEDES:
                    ends[earlier] = min(ends[earlier], starts[later])
                elif relation is Relation.SAME:
                    merged.add(new)
                    ends[new] = -np.inf
                    break
            stored[note.subject].append(new)
        return [Fate(merged=n in merged, retired=bool(np.isfinite(e))) for n, e in enumerate(ends)]

    def ask(self, question: str, as_of: datetime | None = None) -> list[str]:
        moment = (as_of or datetime.now(UTC)).timestamp()
        held = np.flatnonzero((self._starts <= moment) & (self._ends > moment))
        cosines = self._vectors[held] @ asyncio.run(self._embedder.embed_query(question))
        return [self._texts[held[at]] for at in np.argsort(-cosines)[:10]]


def cosine_gate(earlier: str, later: str, cosine: float) -> Relation:
    return Relation.SAME if cosine > 0.85 else Relation.COMPATIBLE


def stock_nli(models: Path) -> Rule:
    """The judge's base model with no adapter: both directions at 0.8, above cosine 0.5."""
    network = Network(build(replace(JUDGE, role="stock", adapter=None), models), JUDGE.window)

    @cache
    def odds(premise: str, hypothesis: str) -> Vector:
        return softmax(network.read(premise, hypothesis)[0][0])

    def rule(earlier: str, later: str, cosine: float) -> Relation:
        if cosine <= 0.5:
            return Relation.COMPATIBLE
        contradiction, entailment, _ = np.minimum(odds(earlier, later), odds(later, earlier))
        if entailment >= 0.8:
            return Relation.SAME
        return Relation.SUPERSEDES if contradiction >= 0.8 else Relation.COMPATIBLE

    return rule
