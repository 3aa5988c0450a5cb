"""A set of changes to one namespace, gathered outside any transaction and committed whole."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from ebbtide_graph.database import Row
from ebbtide_graph.records import (
    Edge,
    EdgeKey,
    EdgeType,
    Event,
    Memory,
    MemoryView,
    Namespace,
    Observation,
    Passage,
    Recall,
    Receipt,
    State,
    Undo,
    new_id,
)
from ebbtide_graph.rows import flat_values, to_json
from ebbtide_graph.store import Store

# Events refer to text by id, so that erasing a memory leaves none of it behind.
_NEVER_IN_EVENTS = {"text", "first_wording", "gist", "source", "thread", "metadata_json"}


class Draft:
    """Reads through a draft see its own changes. Load a memory here before changing it."""

    def __init__(
        self, store: Store, namespace: Namespace, now: datetime, run_id: str | None = None
    ) -> None:
        self.store = store
        self.namespace = namespace.name
        self.base = namespace
        self.policy = namespace.policy
        self.sequence = namespace.sequence
        self.now = now
        self.run_id = run_id

        self.stored: dict[str, Memory] = {}
        self.memories: dict[str, Memory] = {}
        self.new_observations: dict[str, Observation] = {}
        self.moved_observations: dict[str, Observation] = {}
        self.new_passages: list[Passage] = []
        self.dropped_wordings: set[tuple[str, str]] = set()
        self.put_edges: dict[EdgeKey, Edge] = {}
        self.dropped_edges: dict[EdgeKey, Edge] = {}
        self.events: list[Event] = []
        self.rated_recalls: list[Recall] = []
        self.receipts: dict[str, Receipt] = {}
        self.final_steps: list[tuple[str, list[Row]]] = []
        # The closure of the namespace that this draft is the work of, if any.
        self.closed: str | None = None
        self._stored_views: dict[str, MemoryView] = {}
        self._known_edges: defaultdict[str, dict[EdgeKey, Edge]] = defaultdict(dict)
        self._edges_read: set[tuple[str, EdgeType]] = set()

    def next_sequence(self) -> int:
        self.sequence += 1
        return self.sequence

    async def load(self, ids: Iterable[str]) -> list[Memory]:
        """In the order of `ids`, without those that the namespace does not hold."""
        wanted = list(dict.fromkeys(ids))
        missing = [each for each in wanted if each not in self.memories]
        for memory_id, view in (await self.store.views(self.namespace, missing)).items():
            self.stored[memory_id] = self.memories[memory_id] = view.memory
            self._stored_views[memory_id] = view
            if not view.disputed_by:
                self._edges_read.add((memory_id, EdgeType.CONTRADICTS))
        return [self.memories[each] for each in wanted if each in self.memories]

    async def views(self, ids: Iterable[str]) -> list[MemoryView]:
        """Memories with their pointers, as the draft would leave them."""
        return [
            MemoryView(
                memory=memory,
                retired_by=self._successor_id(memory),
                disputed_by=tuple(
                    edge.other_end(memory.id)
                    for edge in await self.edges([memory.id], EdgeType.CONTRADICTS)
                ),
                abstraction_id=self._abstraction_id(memory),
            )
            for memory in await self.load(ids)
        ]

    async def edges(self, ids: Iterable[str], *types: EdgeType) -> list[Edge]:
        """The edges of these types that touch these memories, which must be loaded or new."""
        wanted = list(ids)
        asked = {(each, edge_type) for each in wanted if each in self.stored for edge_type in types}
        if unread := asked - self._edges_read:
            for edge in await self.store.edges(self.namespace, {each for each, _ in unread}, types):
                if edge.key not in self.put_edges and edge.key not in self.dropped_edges:
                    self._know(edge)
            self._edges_read |= unread
        found = {key: edge for each in wanted for key, edge in self._known_edges[each].items()}
        return [edge for edge in found.values() if edge.type in types]

    async def observations(self, memory_id: str) -> list[Observation]:
        """Oldest first."""
        stored = await self.store.observations(self.namespace, [memory_id])
        found = {each.id: each for each in stored} | self.moved_observations | self.new_observations
        return sorted(
            (each for each in found.values() if each.memory_id == memory_id),
            key=lambda each: (each.observed_at, each.sequence),
        )

    def save(self, memory: Memory) -> Memory:
        """Stores a new memory, or bookkeeping that needs no event."""
        if self.run_id is None and memory.state is not State.TRANSCRIPT:
            # Whatever a request changes may change what the cascade would do.
            memory = memory.with_marks(due_at=self.now)
        self.memories[memory.id] = memory
        return memory

    def record(
        self,
        action: str,
        memory: Memory,
        reason: str,
        *,
        evidence_id: str | None = None,
        confidence: float | None = None,
        add: Sequence[Edge] = (),
        remove: Sequence[Edge] = (),
    ) -> Memory:
        """Saves a memory and its edges, with an event that says why and can undo it."""
        undo = _undo(self.memories.get(memory.id), memory, add, remove)
        for edge in remove:
            self.drop_edge(edge)
        for edge in add:
            self.put_edge(edge)
        self.events.append(
            Event(
                id=new_id("evt"),
                namespace=self.namespace,
                sequence=self.next_sequence(),
                memory_id=memory.id,
                action=action,
                reason=reason,
                at=self.now,
                run_id=self.run_id,
                evidence_id=evidence_id,
                confidence=confidence,
                undo_json=to_json(undo),
            )
        )
        return self.save(memory)

    def observe(self, observation: Observation) -> None:
        self.new_observations[observation.id] = observation

    def move_observation(self, observation: Observation, memory_id: str) -> None:
        is_new = observation.id in self.new_observations
        pending = self.new_observations if is_new else self.moved_observations
        pending[observation.id] = replace(observation, memory_id=memory_id)

    def add_passages(self, passages: Iterable[Passage]) -> None:
        self.new_passages.extend(passages)

    def drop_passages(self, memory_id: str, fingerprint: str) -> None:
        """Takes one wording of a memory out of the search indexes."""
        self.dropped_wordings.add((memory_id, fingerprint))
        self.new_passages = [
            each
            for each in self.new_passages
            if (each.memory_id, each.fingerprint) != (memory_id, fingerprint)
        ]

    def put_edge(self, edge: Edge) -> None:
        self.dropped_edges.pop(edge.key, None)
        self.put_edges[edge.key] = edge
        self._know(edge)

    def drop_edge(self, edge: Edge) -> None:
        self.put_edges.pop(edge.key, None)
        self.dropped_edges[edge.key] = edge
        for end in (edge.start, edge.end):
            self._known_edges[end].pop(edge.key, None)

    def finally_run(self, statement: str, rows: list[Row]) -> None:
        """Adds a statement to the end of the commit. Reads through the draft do not see it."""
        self.final_steps.append((statement, rows))

    def _successor_id(self, memory: Memory) -> str | None:
        for edge in self._known_edges[memory.id].values():
            if edge.type is EdgeType.RETIRED_BY and edge.start == memory.id:
                return edge.end
        stored = self._stored_views.get(memory.id)
        return stored.retired_by if stored and memory.valid_to else None

    def _abstraction_id(self, memory: Memory) -> str | None:
        stored = self._stored_views.get(memory.id)
        parent_id = stored.abstraction_id if stored else None
        is_detached = (EdgeType.ABSTRACTS, parent_id, memory.id, "") in self.dropped_edges
        return None if is_detached else parent_id

    def _know(self, edge: Edge) -> None:
        for end in (edge.start, edge.end):
            self._known_edges[end][edge.key] = edge


def _undo(
    before: Memory | None, after: Memory, added: Sequence[Edge], removed: Sequence[Edge]
) -> Undo:
    if before is None:
        return Undo(before=None, after={"state": after.state}, added=tuple(added))
    old, new = flat_values(before), flat_values(after)
    names = sorted(name for name in old.keys() - _NEVER_IN_EVENTS if old[name] != new[name])
    return Undo(
        before={name: old[name] for name in names},
        after={name: new[name] for name in names},
        added=tuple(added),
        removed=tuple(removed),
    )
