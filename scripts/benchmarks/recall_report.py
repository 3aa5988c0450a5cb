"""Prints the side-by-side figures as Markdown, and draws them."""

import json
from collections import defaultdict
from math import isnan, nan
from pathlib import Path

from . import answers, fairness
from .peers.launch import PEERS
from .recall_scale import MANY_NOTES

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
    _print_stores(results["ebbtide"])
    if (path := work / "ebbtide" / "fairness.json").exists():
        fairness.show(json.loads(path.read_text()))
    heading, rows = answers.table(work, TITLES)
    if rows:
        _print_table(heading, rows)
        print(answers.CAVEAT)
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
        "Notes imported a second": ("writes.notes", ".0f"),
    }
    columns = {
        title: (key, form)
        for title, (key, form) in columns.items()
        if any(not isnan(each[key]) for each in results.values())
    }
    rows = [
        [TITLES[name], *cells]
        for name, figures in results.items()
        if any(cells := [_cell(figures[key], form) for key, form in columns.values()])
    ]
    if rows:
        _print_table(["System", *columns], rows)


def _print_ratios(results: Results) -> None:
    timed = [name for name in PEERS if not isnan(results[name]["speed.p50"])]
    fastest = min(timed, key=lambda name: results[name]["speed.p50"], default="mem0")
    worst = max(fairness.FLOODS, key=lambda kind: results["ebbtide"][f"fairness.{kind}_p95"])

    def of(figure: str, samples: str, system: str = "ebbtide") -> tuple[float, float]:
        return results[system][figure], results[system][f"{figure.partition('.')[0]}.{samples}"]

    recall, mem0 = of("speed.p50", "timed"), of("writes.notes", "written", "mem0")
    small, large = (f"{results['ebbtide'][f'{x}.stored']:,.0f}" for x in ("speed", "large"))
    pairs = {
        f"Recall p50 at {small} / the floor, ms": (recall, of("speed.floor_p50", "timed")),
        f"The same / the fastest peer timed ({TITLES[fastest]}), ms": (
            recall,
            of("speed.p50", "timed", fastest),
        ),
        "`brief` p50 / recall's, ms": (of("speed.brief_p50", "timed"), recall),
        f"Recall p50 at {large} / at {small}, ms": (of("large.p50", "timed"), recall),
        f"The floor at {large} / at {small}, ms": (
            of("large.floor_p50", "timed"),
            of("speed.floor_p50", "timed"),
        ),
        "Notes imported with the judge / mem0's without, a second": (
            of("writes.notes", "written"),
            mem0,
        ),
        "Conversation turns imported / the same": (of("writes.turns", "turns_written"), mem0),
        f"A small tenant's p95 beside the worse flood ({fairness.FLOODS[worst]}) / alone, ms": (
            of(f"fairness.{worst}_p95", f"{worst}_timed"),
            of("fairness.alone_p95", "alone_timed"),
        ),
        "Warm start to first answer / Neo4j's own, s": (
            of("start.whole", "timed"),
            of("start.neo4j", "timed"),
        ),
        "Notes imported without the judge / mem0's, a second": (
            of("extras.unjudged", "written"),
            mem0,
        ),
        "Recall p95 during upkeep / idle, ms": (
            of("extras.busy_p95", "busy_timed"),
            of("extras.idle_p95", "idle_timed"),
        ),
        "Recall p50 across 999 small namespaces / in the small store, ms": (
            of("extras.tenant_p50", "tenant_timed"),
            of("extras.idle_p50", "idle_timed"),
        ),
        "Upkeep of new notes, large / small store, s": (
            of("extras.large_upkeep", "written"),
            of("extras.small_upkeep", "written"),
        ),
    }
    rows = [
        [name, f"{one:.1f} / {other:.1f}", f"{one / other:.2f}", f"{size:,.0f} / {other_size:,.0f}"]
        for name, ((one, size), (other, other_size)) in pairs.items()
        if not isnan(one / other)
    ]
    if rows:
        _print_table(["Measure", "Figures", "Ratio", "Samples"], rows)


def _print_stores(ours: defaultdict[str, float]) -> None:
    columns = {
        "Memories": ("stored", ",.0f"),
        "Entities": ("entities", ",.0f"),
        f"Entities that {MANY_NOTES:,} or more name": ("much_named", ".0f"),
        "Questions timed": ("timed", ".0f"),
        "Those that name such an entity": ("asked_of_much_named", ".0f"),
        "Notes behind a question's commonest name, median": ("median_naming", ",.0f"),
        "Resident memory with Neo4j, GB": ("gigabytes", ".2f"),
    }
    rows = [
        [_cell(ours[f"{task}.{key}"], form) for key, form in columns.values()]
        for task in ("speed", "large")
        if not isnan(ours[f"{task}.stored"])
    ]
    if rows:
        _print_table([*columns], rows)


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
        "Notes imported a second": ("writes.notes", "%.0f"),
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
