"""Runs a model on a thread of its own, at which tenants take turns, a batch at a time."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from ebbtide_graph.tenants import Accounts, tenant

Input = TypeVar("Input")
Output = TypeVar("Output")

# A tenant that crowds others cuts its long calls this much finer, so that they wait less.
FINER_IN_COMPANY = 4


@dataclass(slots=True)
class _Call(Generic[Input, Output]):
    inputs: Sequence[Input]
    outputs: list[Output] = field(default_factory=list)
    future: Future[list[Output]] = field(default_factory=Future)


@dataclass(slots=True)
class _Lane(Generic[Input, Output]):
    """A tenant's calls. Those that fit one batch and those that do not take turns too."""

    short: deque[_Call[Input, Output]] = field(default_factory=deque)
    long: deque[_Call[Input, Output]] = field(default_factory=deque)
    was_short: bool = False


class ModelWorker(Generic[Input, Output]):
    """The next batch is of the tenant that has had least of the thread's time lately."""

    def __init__(
        self, name: str, run: Callable[[list[Input]], Sequence[Output]], batch_size: int
    ) -> None:
        self._run = run
        self._batch_size = batch_size
        self._lanes: dict[str, _Lane[Input, Output]] = {}
        self._accounts = Accounts()
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix=name)
        self._lock = threading.Lock()

    async def submit(self, inputs: Sequence[Input]) -> list[Output]:
        if not inputs:
            return []
        call = _Call[Input, Output](inputs)
        with self._lock:
            if not self._lanes:
                self._thread.submit(self._serve)
            lane = self._lanes.setdefault(tenant.get(), _Lane())
            (lane.short if len(inputs) <= self._batch_size else lane.long).append(call)
        return await asyncio.wrap_future(call.future)

    def _serve(self) -> None:
        while True:
            with self._lock:
                name = min(self._lanes, key=self._accounts.load)
                lane = self._lanes[name]
            self._take_turn(name, lane)
            with self._lock:
                if not (lane.short or lane.long):
                    del self._lanes[name]
                if not self._lanes:
                    return

    def _take_turn(self, name: str, lane: _Lane[Input, Output]) -> None:
        self._accounts.hold(name, 1)
        lane.was_short = bool(lane.short) and not (lane.was_short and lane.long)
        if lane.was_short:
            self._serve_short(lane.short)
        else:
            finer = FINER_IN_COMPANY if self._accounts.crowds_others(name, 1) else 1
            self._serve_long(lane.long, max(1, self._batch_size // finer))
        self._accounts.hold(name, -1)

    def _serve_short(self, waiting: deque[_Call[Input, Output]]) -> None:
        calls: list[_Call[Input, Output]] = []
        inputs: list[Input] = []
        while waiting and len(inputs) + len(waiting[0].inputs) <= self._batch_size:
            call = waiting.popleft()
            if call.future.set_running_or_notify_cancel():
                calls.append(call)
                inputs += call.inputs
        if not calls:
            return
        try:
            outputs = iter(self._run(inputs))
        except Exception as error:
            for call in calls:
                call.future.set_exception(error)
        else:
            for call in calls:
                call.future.set_result([next(outputs) for _ in call.inputs])

    def _serve_long(self, waiting: deque[_Call[Input, Output]], size: int) -> None:
        """One batch of one call. Its future stays pending meanwhile, so its caller can cancel."""
        call = waiting.popleft()
        if call.future.cancelled():
            return
        done = len(call.outputs)
        try:
            call.outputs += self._run(list(call.inputs[done : done + size]))
        except Exception as error:
            if call.future.set_running_or_notify_cancel():
                call.future.set_exception(error)
            return
        if len(call.outputs) < len(call.inputs):
            waiting.append(call)
        elif call.future.set_running_or_notify_cancel():
            call.future.set_result(call.outputs)
