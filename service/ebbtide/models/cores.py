"""Spreads a batch over the machine's cores. Each input still runs alone, so no result changes."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Input = TypeVar("Input")
Output = TypeVar("Output")

# Past this, the Python between two networks is what takes the time.
MOST_CORES = 8
_ALLOWED = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
CORES = min(MOST_CORES, _ALLOWED or 1)

_threads = ThreadPoolExecutor(CORES, thread_name_prefix="model")


def spread(run: Callable[[Input], Output], inputs: Sequence[Input]) -> list[Output]:
    """A lone input, such as a question, does not queue behind another model's batch."""
    return [run(inputs[0])] if len(inputs) == 1 else [*_threads.map(run, inputs)]
