"""The measurements, taken the same way of every system. Peers import it, so it needs no package."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import median, quantiles
from typing import Protocol
from uuid import uuid4

from ..recall_data import TOP, TUNED_ON, Turn, chatter, evidence_recall, locomo, shuffled_questions
from .exam import unanswered

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
# A warm-up ends at whichever comes first.
WARM_UP_QUESTIONS = 600
WARM_UP_SECONDS = 20
WARM_UP_NOTES = 200

Figures = dict[str, float]


class System(Protocol):
    def add(self, store: str, turns: Sequence[Turn]) -> None: ...

    def load(self, store: str, turns: Sequence[Turn]) -> None:
        """Leaves what `add` would. It is never timed, so it may take a quicker way."""

    def search(self, store: str, question: str, rerank: bool, most: int = TOP) -> list[str]:
        """The texts of the top hits."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    data: Path
    # Holds the system's stores from one run to the next.
    work: Path
    seed: int
    # How many LoCoMo questions of each conversation are asked with a reranker.
    reranked: int
    stored: int
    written: int
    timed: int


def fill(system: System, plan: Plan, store: str, turns: Callable[[], Sequence[Turn]]) -> str:
    """Loads a store once, and gives its name. A load that was cut short is not used again."""
    marker = plan.work / f"{store}.loaded"
    if not marker.exists():
        name = f"{store}-{uuid4().hex[:6]}"
        system.load(name, turns())
        marker.write_text(name)
    return marker.read_text()


def quality(system: System, plan: Plan, *, rerank: bool) -> Figures:
    scores = []
    for conversation in locomo(plan.data):
        store = fill(system, plan, conversation.name, conversation.turns.copy)
        queries = conversation.queries
        if rerank:
            queries = Random(plan.seed).sample(queries, min(plan.reranked, len(queries)))
        answers = [system.search(store, query.text, rerank) for query in queries]
        scores.append((evidence_recall(queries, answers), len(queries)))
    parts = {"all": scores, "tuned": scores[:TUNED_ON], "held_out": scores[TUNED_ON:]}
    figures: Figures = {}
    for name, part in parts.items():
        figures[f"{name}_questions"] = count = sum(size for _, size in part)
        figures[name] = sum(score * size for score, size in part) / count
    return figures


def timing_store(system: System, plan: Plan) -> str:
    return fill(system, plan, f"timing{plan.stored}", lambda: chatter(plan.data, plan.stored))


def speed(system: System, plan: Plan) -> Figures:
    store = timing_store(system, plan)

    def ask(question: str) -> object:
        return system.search(store, question, False)

    times = milliseconds(ask, warmed_questions(ask, plan))
    return percentiles(times) | {"stored": plan.stored}


def warmed_questions(ask: Callable[[str], object], plan: Plan) -> list[str]:
    """Warms a system up on other questions, and gives those to time."""
    questions = shuffled_questions(plan.data, plan.seed)
    end = time.perf_counter() + WARM_UP_SECONDS
    for question in islice(cycle(questions[plan.timed :]), WARM_UP_QUESTIONS):
        if time.perf_counter() > end:
            break
        ask(question)
    return questions[: plan.timed]


def write_rate(system: System, plan: Plan) -> Figures:
    """Notes a second into a new store, after a few to warm up."""
    turns = chatter(plan.data, WARM_UP_NOTES + plan.written)
    store = f"writes-{uuid4().hex[:6]}"
    system.add(store, turns[:WARM_UP_NOTES])
    start = time.perf_counter()
    system.add(store, turns[WARM_UP_NOTES:])
    return {"notes": plan.written / (time.perf_counter() - start), "written": plan.written}


def milliseconds(ask: Callable[[str], object], questions: Iterable[str]) -> list[float]:
    times = []
    for question in questions:
        start = time.perf_counter()
        ask(question)
        times.append(1000 * (time.perf_counter() - start))
    return times


def percentiles(times: Sequence[float]) -> Figures:
    return {"p50": median(times), "p95": quantiles(times, n=20)[-1], "timed": len(times)}


def answer_exams(system: System, plan: Plan) -> Figures:
    """Leaves the hits to be scored where Ebbtide's are."""
    for exam in unanswered(plan.work):
        store = fill(system, plan, exam.name, exam.turns.copy)
        hits = [system.search(store, each, False, exam.most_hits) for each in exam.questions]
        exam.hits_file(plan.work).write_text(json.dumps(hits))
    return {}


def take(task: str, system: System, plan: Plan) -> Figures:
    if task == "load":
        timing_store(system, plan)
        return {"stored": plan.stored}
    if measure := {"speed": speed, "writes": write_rate, "answers": answer_exams}.get(task):
        return measure(system, plan)
    return quality(system, plan, rerank=task == "rerank")
