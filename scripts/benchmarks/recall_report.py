"""Prints the side-by-side figures as Markdown, and draws them."""

import json
from collections import defaultdict
from math import isnan, nan
from pathlib import Path

from . import fairness
from .peers.launch import PEERS

TITLES = {"ebbtide": "Ebbtide"} | {name: peer.title for name, peer in PEERS.items()}

# System, then "task.figure". What was not measured is not a number.
Results = dict[str, defaultdict[str, float]]


def show(work: Path, chart: Path | None) -> None:
    results: Results = {name: defaultdict(lambda: nan) for name in TITLES}
    for name, figures in results.items():
        for path in (work / name).glob("*.json"):
            for key, value in json.loads(path.read_text()).items():
                figures[f"{path.stem}.{key}"] = value
    _print_systems(results)
    _print_ratios(results)
    if (path := work / "ebbtide" / "fairness.json").exists():
        fairness.show(json.loads(path.read_text()))
    if chart:
        _draw(results, chart)


def _print_systems(results: Results) -> None:
    columns = {
        "recall@10": ("quality.all", ".3f"),
        "Conversations 1-3": ("quality.tuned", ".3f"),
        "4-5": ("quality.held_out", ".3f"),
        "Questions": ("quality.all_questions", ".0f"),
        "Reranked": ("rerank.all", ".3f"),
        "Reranked, 1-3": ("rerank.tuned", ".3f"),
        "Reranked, 4-5": ("rerank.held_out", ".3f"),
        "Questions reranked": ("rerank.all_questions", ".0f"),
        "Memories searched": ("speed.stored", ",.0f"),
        "p50, ms": ("speed.p50", ".1f"),
        "p95, ms": ("speed.p95", ".1f"),
        "Questions timed": ("speed.timed", ".0f"),
        "Writes a second": ("speed.writes", ".0f"),
    }
    rows = [
        [TITLES[name], *(_cell(figures[key], form) for key, form in columns.values())]
        for name, figures in results.items()
    ]
    _print_table(["System", *columns], rows)


def _print_ratios(results: Results) -> None:
    ours, mem0 = results["ebbtide"], results["mem0"]
    peers = [results[name]["speed.p50"] for name in PEERS]
    fastest = min((each for each in peers if not isnan(each)), default=nan)
    busy = f"Recall p95 during upkeep ({ours['speed.busy_timed']:.0f} questions) / idle, ms"
    pairs = {
        "Memories, large / small store, thousands": (
            ours["large.stored"] / 1e3,
            ours["speed.stored"] / 1e3,
        ),
        "Recall p50 / the fastest peer's, ms": (ours["speed.p50"], fastest),
        "Recall p50 / the floor, ms": (ours["speed.p50"], ours["speed.floor_p50"]),
        "Recall p50, large / small store, ms": (ours["large.p50"], ours["speed.p50"]),
        "The floor, large / small store, ms": (ours["large.floor_p50"], ours["speed.floor_p50"]),
        "Recall p50, over 999 tenants / small, ms": (ours["large.tenant_p50"], ours["speed.p50"]),
        busy: (ours["speed.busy_p95"], ours["speed.idle_p95"]),
        "Import without the judge / mem0, a second": (ours["speed.writes"], mem0["speed.writes"]),
        "Import with it / mem0, a second": (ours["speed.judged_writes"], mem0["speed.writes"]),
        "Upkeep of new notes, large / small, s": (ours["large.upkeep"], ours["speed.upkeep"]),
        "Resident memory, large / small, GB": (ours["large.gigabytes"], ours["speed.gigabytes"]),
        "Start to first answer / Neo4j's, s": (ours["speed.start"], ours["speed.neo4j_start"]),
    }
    rows = [
        [name, f"{first:.1f} / {second:.1f}", f"{first / second:.2f}"]
        for name, (first, second) in pairs.items()
        if not isnan(first / second)
    ]
    if rows:
        _print_table(["Measure", "Figures", "Ratio"], rows)


def _cell(value: float, form: str) -> str:
    return "" if isnan(value) else format(value, form)


def _print_table(heading: list[str], rows: list[list[str]]) -> None:
    for cells in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(cells), "|")
    print()


def _draw(results: Results, chart: Path) -> None:
    from matplotlib.figure import Figure

    panels = {
        "LoCoMo recall@10": ("quality.all", "%.3f"),
        "With a reranker": ("rerank.all", "%.3f"),
        "Recall p50, ms (less is better)": ("speed.p50", "%.0f"),
        "Writes a second, unjudged": ("speed.writes", "%.0f"),
    }
    figure = Figure(figsize=(12, 2.6), layout="constrained")
    colours = ["#0b7285" if name == "ebbtide" else "#adb5bd" for name in results]
    for axes, (title, (key, form)) in zip(
        figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True
    ):
        values = [figures[key] for figures in results.values()]
        axes.bar_label(axes.barh(list(TITLES.values()), values, color=colours), fmt=form, padding=3)
        axes.set(title=title, xticks=[], xmargin=0.22, ylim=(len(results) - 0.5, -0.5))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(chart, dpi=110)
