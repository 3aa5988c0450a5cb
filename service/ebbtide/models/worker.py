"""Runs a model on a thread of its own, gathering the inputs of concurrent callers into batches."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Input = TypeVar("Input")
Output = TypeVar("Output")


@dataclass(slots=True)
class _Call(Generic[Input, Output]):
    inputs: Sequence[Input]
    outputs: list[Output] = field(default_factory=list)
    future: Future[list[Output]] = field(default_factory=Future)


class ModelWorker(Generic[Input, Output]):
    """Calls that fit one batch and calls that do not take turns, so neither starves the other."""

    def __init__(
        self, name: str, run: Callable[[list[Input]], Sequence[Output]], batch_size: int
    ) -> None:
        self._run = run
        self._batch_size = batch_size
        self._short: deque[_Call[Input, Output]] = deque()
        self._long: deque[_Call[Input, Output]] = deque()
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix=name)
        self._lock = threading.Lock()
        self._serving = False

    async def submit(self, inputs: Sequence[Input]) -> list[Output]:
        if not inputs:
            return []
        call = _Call[Input, Output](inputs)
        with self._lock:
            (self._short if len(inputs) <= self._batch_size else self._long).append(call)
            if not self._serving:
                self._serving = True
                self._thread.submit(self._serve)
        return await asyncio.wrap_future(call.future)

    def _serve(self) -> None:
        while True:
            with self._lock:
                if not (self._short or self._long):
                    self._serving = False
                    return
            self._serve_short()
            self._serve_long()

    def _serve_short(self) -> None:
        calls: list[_Call[Input, Output]] = []
        inputs: list[Input] = []
        while self._short and len(inputs) + len(self._short[0].inputs) <= self._batch_size:
            call = self._short.popleft()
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

    def _serve_long(self) -> None:
        """One batch of one call. Its future stays pending meanwhile, so its caller can cancel."""
        if not self._long:
            return
        call = self._long.popleft()
        if call.future.cancelled():
            return
        done = len(call.outputs)
        try:
            call.outputs += self._run(list(call.inputs[done : done + self._batch_size]))
        except Exception as error:
            if call.future.set_running_or_notify_cancel():
                call.future.set_exception(error)
            return
        if len(call.outputs) < len(call.inputs):
            self._long.append(call)
        elif call.future.set_running_or_notify_cancel():
            call.future.set_result(call.outputs)
