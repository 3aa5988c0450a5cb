"""One client: writes, reads and erases at random, and retries each call until it is answered."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from ebbtide import Client, RememberResult, State, TurnStatus, errors
from faults.ledger import Ledger, Said, Snapshot, Written, torn, wrong_documents, wrong_turns
from faults.processes import Replica

Result = TypeVar("Result")

_PASSING = (errors.UnavailableError, errors.DeadlineExceededError, errors.ResourceExhaustedError)
_LONGEST_OUTAGE_SECONDS = 900
_NOISE = (
    "Request to the ledger service timed out after {} ms.",
    "Cache eviction removed {} entries.",
    "Worker heartbeat arrived {} ms late.",
)
_REPEATS = ("The nightly backup finished.", "The queue is empty.", "Health check passed.")
_HOSTS = ("alder", "birch", "cedar", "hazel", "larch")
_TOWNS = ("Bergen", "Graz", "Porto", "Leeds", "Ghent", "Turin")


@dataclass
class Tally:
    """What all clients have seen. They share it."""

    counts: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def count(self, name: str, amount: int = 1) -> None:
        with self.lock:
            self.counts[name] += amount


class Workload:
    def __init__(
        self, name: str, namespace: str, replicas: Sequence[Replica], ledger: Ledger, tally: Tally
    ) -> None:
        self._name = name
        self._random = random.Random(name)
        # Apart, so that the faults do not change which operations a seed gives.
        self._routing = random.Random(name)
        self._clients = {
            each: Client(namespace, address=each.address, api_key=each.api_key) for each in replicas
        }
        self._namespace = namespace
        self._ledger = ledger
        self._tally = tally
        self._serial = 0
        self._pinned_id = ""
        self._lasting: list[str] = []
        self._thread = ""
        self._chat: list[dict[str, Any]] = []

    def run(self, stop: threading.Event, pause: float) -> None:
        weights = {
            self._tell_and_ask: 3,
            self._change_a_belief: 2,
            self._set_key: 3,
            self._repeat: 2,
            self._stream_noise: 3,
            self._praise: 2,
            self._talk: 3,
            self._edit_a_document: 2,
            self._tell_and_erase: 0.7,
            self._export: 0.2,
            self._dream: 0.3,
        }
        while not stop.wait(self._random.uniform(0, 2 * pause)):
            [operation] = self._random.choices(list(weights), list(weights.values()))
            try:
                operation()
            except Exception as error:
                self._tally.problems.append(f"{operation.__name__} failed: {error!r}")
        for client in self._clients.values():
            client.close()

    def _call(self, send: Callable[[Client], Result]) -> Result:
        deadline = time.monotonic() + _LONGEST_OUTAGE_SECONDS
        while time.monotonic() < deadline:
            if running := [each for each in self._clients if each.is_up.is_set()]:
                replica = self._routing.choice(running)
                try:
                    result = send(self._clients[replica])
                except _PASSING:
                    self._tally.count("calls sent again")
                else:
                    self._tally.count("calls answered")
                    self._tally.count(replica.address)
                    return result
            time.sleep(self._routing.uniform(0.3, 1.5))
        raise TimeoutError("The service did not come back.")

    def _note(self, text: str, **fields: Any) -> dict[str, Any]:
        self._serial += 1
        request_id = f"{self._name}-{self._serial}"
        metadata = {"request": request_id, "namespace": self._namespace}
        return {"text": text, "request_id": request_id, "metadata": metadata, **fields}

    def _acknowledge(self, note: dict[str, Any], result: RememberResult) -> None:
        self._ledger.notes[note["request_id"]] = Written(note["text"], result.observation.id)
        self._tally.count("notes acknowledged")
        self._tally.count("notes replayed", result.replayed)
        if "subject" not in note:
            self._lasting.append(note["request_id"])

    def _remember(self, text: str, **fields: Any) -> RememberResult:
        note = self._note(text, **fields)
        result = self._call(lambda client: client.remember(**note))
        self._acknowledge(note, result)
        return result

    def _remember_many(self, notes: list[dict[str, Any]]) -> None:
        results = self._call(lambda client: client.remember_many(notes))
        for note, result in zip(notes, results, strict=True):
            if result.error is not None:
                raise result.error
            self._acknowledge(note, result)

    def _word(self) -> str:
        return "".join(self._random.choices("bcdfgklmnprstvz", k=9))

    def _tell_and_ask(self) -> None:
        word = self._word()
        told = self._remember(f"The parcel {word} waits at the depot.", judge=False).memory
        hits = self._call(lambda client: client.recall(word, states=list(State)))
        if told.id not in [hit.memory.id for hit in hits]:
            self._tally.problems.append(f"not found by the next recall: {told.id}")
        for hit in hits:
            if hit.memory.metadata.get("namespace", self._namespace) != self._namespace:
                self._tally.problems.append(f"crossed namespaces: {hit.memory.id}")

    def _change_a_belief(self) -> None:
        """Late and out of order, so that periods are split and chains are mended."""
        observed_at = datetime.now(UTC) - timedelta(days=self._random.uniform(0, 60))
        text = f"The build host is {self._random.choice(_HOSTS)}."
        self._remember(text, observed_at=observed_at)

    def _set_key(self) -> None:
        text = f"The token of {self._name} is {self._word()}."
        self._remember(text, key=self._name, judge=False)
        self._ledger.values[self._name] = text

    def _repeat(self) -> None:
        self._remember(self._random.choice(_REPEATS))

    def _noise(self, pattern: str, **fields: Any) -> dict[str, Any]:
        """Old and unimportant, so that upkeep has something to do at once."""
        return self._note(
            pattern.format(self._random.randrange(100, 100_000)),
            observed_at=datetime.now(UTC) - timedelta(days=self._random.uniform(0, 400)),
            importance=0.1,
            judge=False,
            **fields,
        )

    def _stream_noise(self) -> None:
        self._remember_many([self._noise(self._random.choice(_NOISE)) for _ in range(6)])

    def _praise(self) -> None:
        if not self._pinned_id:
            text = f"The badge of {self._name} is {self._word()}."
            self._pinned_id = self._remember(text, pinned=True, judge=False).memory.id
        request_id = self._note("")["request_id"]
        self._call(lambda client: client.feedback(self._pinned_id, True, request_id=request_id))
        self._ledger.praised[self._pinned_id] += 1
        self._tally.count("ratings acknowledged")

    def _talk(self) -> None:
        """Sends all of the chat again, as apps do. Each move gives the second look work."""
        if len(self._chat) in (0, 2 * len(_TOWNS)):
            self._thread, self._chat = self._note("")["request_id"], []
        thread, chat = self._thread, self._chat
        is_dated = bool(chat[0]["observed_at"]) if chat else self._random.random() < 0.5
        at = datetime.now(UTC) if is_dated else None
        chat += [
            {"role": "user", "content": f"I live in {_TOWNS[len(chat) // 2]}.", "observed_at": at},
            {"role": "assistant", "content": f"Noted as {self._word()}.", "observed_at": at},
        ]
        results = self._call(
            lambda client: client.remember_conversation(
                chat, thread=thread, subject=self._name, metadata={"conversation": thread}
            )
        ).turns
        said = self._ledger.conversations.get(thread, ())
        for turn, result in zip(chat[len(said) :], results[len(said) :], strict=True):
            if result.error is not None:
                raise result.error
            ids = frozenset(each.observation.id for each in result.claims)
            claims = ids if result.status is TurnStatus.STORED else None
            said += (Said(turn["content"], turn["role"] == "user", claims),)
            self._tally.count("turns acknowledged")
        self._ledger.conversations[thread] = said

    def _edit_a_document(self) -> None:
        """Each version keeps some paragraphs, and changes, adds and removes others."""
        name = f"{self._name}.md"
        versions = self._ledger.versions.setdefault(name, [])
        kept = [each for each in (versions or [[]])[-1] if self._random.random() < 0.6]
        paragraphs = kept + [f"The crate {self._word()} is in the loft." for _ in range(3)]
        versions.append(paragraphs)
        text = "\n\n".join(["# Stock", *paragraphs])
        self._call(
            lambda client: client.remember_document(
                text, name=name, subject=name, metadata={"file": name}
            )
        )
        self._ledger.acknowledged[name] = len(versions)
        self._tally.count("document versions acknowledged")

    def _tell_and_erase(self) -> None:
        subject = self._word()
        notes = [self._noise(_NOISE[0], subject=subject) for _ in range(6)]
        self._remember_many(notes)
        self._call(lambda client: client.erase(subject=subject))
        for note in notes:
            self._ledger.erased.add(note["request_id"])
            del self._ledger.notes[note["request_id"]]
        self._tally.count("erasures acknowledged")

    def _export(self) -> None:
        def take(client: Client) -> Snapshot:
            with closing(client.export()) as lines:
                return Snapshot(lines)

        ledger = self._ledger
        conversations, documents = dict(ledger.conversations), dict(ledger.acknowledged)
        snapshot = self._call(take)
        self._tally.problems += torn(snapshot, self._lasting)
        self._tally.problems += wrong_turns(conversations, snapshot, are_whole=False)
        self._tally.problems += wrong_documents(ledger, documents, snapshot)
        self._tally.count("live exports")

    def _dream(self) -> None:
        self._call(lambda client: client.dream())
