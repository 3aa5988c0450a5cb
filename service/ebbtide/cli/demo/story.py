"""The story's scenes. They set the notes and questions; every answer is the service's."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from importlib.resources import files
from typing import Any

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from ebbtide import Client, Hits, RememberResult
from ebbtide.cli import views
from ebbtide.cli.output import console, counted, plain, show, show_all
from ebbtide.client.upkeep_results import Run
from ebbtide.errors import DeadlineExceededError

USER = "ana"
HOME_QUESTION = "Where do I live?"
HOST_QUESTION = "Which host runs the builds?"
GATEWAY_QUESTION = "What has gone wrong with the payment gateway?"
DETAIL_QUESTION = "How long did nightly build 4112 take?"
_UPKEEP_SECONDS = 600


def play(memory: Client) -> None:
    # Left running, the loop would tidy the pile before it could be shown.
    memory.update_policy(paused=True)
    _scene(1, "A chat goes in, and the current truth comes out")
    _chat(memory)
    show("", Text(f"  ? {HOME_QUESTION}", "bold yellow"))
    brief = memory.brief(HOME_QUESTION, subject=USER, peek=True)
    _indent(map(plain, brief.text.splitlines()))

    _scene(2, "An operations agent writes down what it learns")
    _tell(_remember(memory, "facts"))
    _ask(memory, HOST_QUESTION)

    _scene(3, "It hears the same thing again")
    repeats = _remember(memory, "repeats")
    _tell(repeats)
    show("")
    _indent(views.timeline(memory.history(repeats[-1].memory.id)))

    _scene(4, "The world changes")
    _tell(_remember(memory, "changes"))
    host = _ask(memory, HOST_QUESTION)[0].memory
    show("", Text("  Its history:", "bold"))
    _indent(views.timeline(memory.history(host.id)))

    _scene(5, "Months of routine log lines pile up")
    outcomes = Counter(result.outcome for result in _remember(memory, "noise"))
    _indent([f"{counted(count, 'more note')} {outcome}." for outcome, count in outcomes.items()])
    _ask(memory, GATEWAY_QUESTION, limit=3)

    _scene(6, "The loop, held back until now, finds its own work")
    memory.update_policy(paused=False)
    _indent(_upkeep(memory))
    _ask(memory, GATEWAY_QUESTION, limit=3)
    _ask(memory, DETAIL_QUESTION)


def _notes(chapter: str) -> Iterator[dict[str, Any]]:
    today = datetime.now().astimezone().date()
    for line in files(__package__).joinpath("story.jsonl").read_text("utf-8").splitlines():
        note = json.loads(line)
        if note.pop("chapter") == chapter:
            day = today - timedelta(days=note.pop("days_ago"))
            yield {"observed_at": f"{day}T{note.pop('at')}"} | note


def _remember(memory: Client, chapter: str) -> list[RememberResult]:
    stored = []
    for result in memory.remember_many(_notes(chapter)):
        if result.error is not None:
            raise result.error
        stored.append(result)
    return stored


def _chat(memory: Client) -> None:
    turns = list(_notes("chat"))
    results = memory.remember_conversation(turns, thread="chat-1", subject=USER).turns
    rows: list[tuple[RenderableType, ...]] = []
    for turn, result in zip(turns, results, strict=True):
        if result.error is not None:
            raise result.error
        rows.append((Text(turn["observed_at"][:10], "dim"), turn["role"], plain(turn["content"])))
        for claim in result.claims:
            rows.append(("", Text(claim.outcome, "green"), plain(claim.observation.text, "green")))
            rows += _retirements(claim)
    _indent([views.columns(*rows)])


def _retirements(result: RememberResult) -> list[tuple[RenderableType, ...]]:
    return [("", Text("retired", "red"), plain(old.text, "dim")) for old in result.retired]


def _scene(number: int, title: str) -> None:
    show("", Text(f"{number}. {title}", "bold blue"), "")


def _indent(renderables: Iterable[RenderableType]) -> None:
    show_all(Padding.indent(each, 2) for each in renderables)


def _tell(results: Iterable[RememberResult]) -> None:
    rows: list[tuple[RenderableType, ...]] = []
    for result in results:
        day = Text(f"{result.observation.observed_at.astimezone():%Y-%m-%d}", "dim")
        rows.append((day, Text(result.outcome, "green"), plain(result.observation.text)))
        rows += _retirements(result)
    _indent([views.columns(*rows)])


def _ask(memory: Client, question: str, limit: int = 1) -> Hits:
    hits = memory.recall(question, limit=limit, peek=True)
    show("", Text(f"  ? {question}", "bold yellow"))
    _indent(views.hits(hits, brief=True))
    return hits


def _upkeep(memory: Client) -> Iterator[RenderableType]:
    """Only watches: `assess` and `runs` change nothing."""
    deadline = time.monotonic() + _UPKEEP_SECONDS
    with console(stderr=True).status("Waiting for the loop"):
        while not _has_settled(memory):
            time.sleep(1)
            if time.monotonic() > deadline:
                raise DeadlineExceededError(f"Upkeep did not settle in {_UPKEEP_SECONDS} seconds.")
    runs = _compressing_runs(memory)
    first, last = runs[-1], runs[0]
    yield views.columns(
        *(("Why", plain(step.reason)) for step in first.plan),
        *(("Did", plain(run.summary)) for run in reversed(runs)),
        ("Before", _sizes(first.sizes_before)),
        ("After", _sizes(last.sizes)),
    )
    yield ""
    yield from (plain(each.text, "cyan") for each in memory.list() if each.is_abstraction)


def _has_settled(memory: Client) -> bool:
    runs = _compressing_runs(memory)
    return bool(runs) and all(run.finished_at for run in runs) and not memory.assess().plan


def _compressing_runs(memory: Client) -> list[Run]:
    return [run for run in memory.runs() if "compress" in run.actions]


def _sizes(sizes: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {state}" for state, count in sizes.items() if count)
