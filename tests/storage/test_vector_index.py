"""Mixes writes, state changes, deletes and searches, and holds each answer to an exact scan."""

import uuid
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from ebbtide_graph.recall.search import Lane, Scope, search
from ebbtide_graph.records import Kind, Memory, Passage, State, Usage, new_id

SIZES = (1, 3, 8, 40, 1200)
ROUNDS = 25
SEARCHES_A_ROUND = 24
DEPTH = 24
STATES = (State.ACTIVE, State.ACTIVE, State.SUPPRESSED, State.COMPRESSED, State.RETIRED)


class Mirror:
    """Changes the store, and keeps what an exact scan needs."""

    def __init__(self, service, seed):
        self.service, self.context = service, service.context
        self.random, self.noise = Random(seed), np.random.default_rng(seed)
        self.topics = self.noise.normal(size=(12, self.context.embedder.dimensions))
        self.stored = {f"index-{size}-{uuid.uuid4().hex[:8]}": {} for size in SIZES}

    def vector(self):
        vector = self.random.choice(self.topics) + self.noise.normal(size=self.topics.shape[1])
        return (vector / np.linalg.norm(vector)).astype(np.float32)

    def change(self, namespace, *, write, move=0, delete=0):
        held = self.stored[namespace]

        async def apply(draft):
            touched = await draft.load(
                self.random.sample(list(held), min(len(held), move + delete))
            )
            for memory in touched[:move]:
                memory = draft.save(replace(memory, state=self.random.choice(STATES)))
                held[memory.id] = (memory, held[memory.id][1])
            for memory in touched[move:]:
                draft.drop_passages(memory.id, memory.id)
                del held[memory.id]
            for _ in range(write):
                memory, vector = draft.save(self._memory(draft)), self.vector()
                identity = {"memory_id": memory.id, "fingerprint": memory.id, "position": 0}
                draft.add_passages([Passage(**identity, text="note", embedding=vector)])
                held[memory.id] = (memory, vector)

        self.service.run(self.context.editor.edit(namespace, apply))

    def _memory(self, draft):
        return Memory(
            id=new_id("mem"),
            namespace=draft.namespace,
            sequence=draft.next_sequence(),
            kind=Kind.UNJUDGED,
            text="note",
            wording_id="",
            subject=self.random.choice(["a", "b"]),
            usage=Usage(stability=1, difficulty=5, reviewed_at=draft.now),
            **dict.fromkeys(("valid_from", "last_observed_at"), draft.now),
        )

    def compare(self):
        """How many of the true nearest the index found, and how many there were."""
        scope = Scope(
            namespace=self.random.choice(list(self.stored)),
            subject=self.random.choice([None, None, "a"]),
            states=tuple(self.random.sample(STATES[1:], self.random.randint(1, 2))),
        )
        query = self.vector()
        exact = {
            memory.id: float(vector @ query)
            for memory, vector in self.stored[scope.namespace].values()
            if memory.state in scope.states and scope.subject in (None, memory.subject)
        }
        database = self.context.store.database
        found = self.service.run(search(database, [Lane(scope, DEPTH)], query, {}))
        cosines = {memory_id: each.cosine for memory_id, each in found.candidates.items()}
        assert len(cosines) == min(DEPTH, len(exact))
        assert cosines == pytest.approx({each: exact.get(each) for each in cosines}, abs=1e-4)
        nearest = sorted(exact, key=exact.get, reverse=True)[:10]
        return len(cosines.keys() & nearest), len(nearest)


def test_searches_agree_with_an_exact_scan_while_the_store_changes(service):
    mirror = Mirror(service, seed=7)
    for namespace, size in zip(mirror.stored, SIZES, strict=True):
        mirror.change(namespace, write=size)
    tallies = []
    for _ in range(ROUNDS):
        for namespace in mirror.random.sample(list(mirror.stored), 2):
            share = 1 + len(mirror.stored[namespace]) // 40
            mirror.change(namespace, write=share, move=share, delete=share)
        tallies += [mirror.compare() for _ in range(SEARCHES_A_ROUND)]
    found, wanted = np.sum(tallies, axis=0)
    assert wanted > 1000
    assert found / wanted >= 0.97


def test_the_index_is_not_quantized(cypher):
    """The default's failures are too rare for the searches above to be sure of meeting one."""
    [index] = cypher("SHOW VECTOR INDEXES YIELD options")

    assert index["options"]["indexConfig"]["vector.quantization.type"].lower() == "none"
