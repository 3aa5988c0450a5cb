"""A throwaway service with a Neo4j of its own, on a clock that the caller can move."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ebbtide import Client
from ebbtide.api.embedded import RunningService, running_service
from ebbtide.settings import Neo4jSettings, Settings


class MovableClock:
    """Runs with the wall clock, from wherever it was last put."""

    def __init__(self) -> None:
        self._offset = timedelta(0)

    def __call__(self) -> datetime:
        return datetime.now(UTC) + self._offset

    def set(self, moment: datetime) -> None:
        self._offset = moment - datetime.now(UTC)


@dataclass(frozen=True)
class Bench:
    service: RunningService
    clock: MovableClock

    def connect(self, namespace: str) -> Client:
        service = self.service
        return Client(namespace, address=service.address, api_key=service.api_key)

    def idle(self, span: timedelta, steps: int) -> None:
        """Lets time pass, with the loop taking the turns that fall due."""
        for _ in range(steps):
            self.clock.set(self.clock() + span / steps)
            self.service.catch_up()


@contextmanager
def bench(*, upkeep: bool) -> Iterator[Bench]:
    """Without `upkeep` the loop takes its turns only in `Bench.idle`."""
    clock = MovableClock()
    with tempfile.TemporaryDirectory() as home:
        settings = Settings(
            home=Path(home), address="127.0.0.1:0", upkeep=upkeep, neo4j=Neo4jSettings(uri=None)
        )
        with running_service(settings, clock) as service:
            yield Bench(service, clock)
