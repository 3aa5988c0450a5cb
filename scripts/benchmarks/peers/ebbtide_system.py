"""Ebbtide as its users run it: `ebbtide serve` in a process of its own, called over gRPC."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

from ebbtide import Client
from ebbtide.home import ADDRESS_FILE, API_KEY_FILE

from ..recall_data import TOP, Turn


class Ebbtide:
    def __init__(self, home: Path, process: psutil.Process, resources: ExitStack) -> None:
        self.home = home
        self.judge = True
        self.peek = True
        self._process = process
        self._resources = resources
        self._clients: dict[str, Client] = {}

    def client(self, store: str) -> Client:
        if store not in self._clients:
            address, key = ((self.home / each).read_text() for each in (ADDRESS_FILE, API_KEY_FILE))
            client = Client(namespace=store, address=address, api_key=key.strip(), timeout=600)
            self._clients[store] = self._resources.enter_context(client)
        return self._clients[store]

    def add(self, store: str, turns: Sequence[Turn]) -> None:
        notes = (
            {"text": each.text, "thread": each.thread, "observed_at": each.at, "judge": self.judge}
            for each in turns
        )
        for result in self.client(store).remember_each(notes):
            if result.error:
                raise result.error

    load = add

    def search(self, store: str, question: str, rerank: bool, most: int = TOP) -> list[str]:
        hits = self.client(store).recall(question, limit=most, rerank=rerank, peek=self.peek)
        return [hit.memory.text for hit in hits]

    def resident_gigabytes(self) -> float:
        """Of the service and its Neo4j together."""
        family = [self._process, *self._process.children(recursive=True)]
        return sum(each.memory_info().rss for each in family) / 1e9


@contextmanager
def served(home: Path) -> Iterator[Ebbtide]:
    """With the loop off, so that upkeep runs only when a measurement asks for it."""
    inherited = {name: each for name, each in os.environ.items() if not name.startswith("NEO4J_")}
    inherited.pop("EBBTIDE_API_KEY", None)
    settings = {"HOME": str(home), "ADDRESS": "127.0.0.1:0", "UPKEEP": "false"}
    environment = inherited | {f"EBBTIDE_{name}": each for name, each in settings.items()}
    command = [str(Path(sys.executable).with_name("ebbtide")), "serve"]
    (home / ADDRESS_FILE).unlink(missing_ok=True)
    with ExitStack() as resources:
        server = resources.enter_context(
            subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        )
        resources.callback(server.terminate)
        while not (home / ADDRESS_FILE).exists():
            if server.poll() is not None:
                raise RuntimeError("The service stopped before it listened.")
            time.sleep(0.02)
        yield Ebbtide(home, psutil.Process(server.pid), resources)
