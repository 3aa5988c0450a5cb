"""The table, the five targets and the plot of the simulated year."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from matplotlib.figure import Figure

from .year_trial import Outcome

FIXED = ("fixed low", "nightly", "fixed high")
LAST_QUARTER = 9


class Key(NamedTuple):
    workload: str
    arm: str
    feedback: bool

    def __str__(self) -> str:
        return f"{self.workload}, {self.arm}, {'with' if self.feedback else 'no'} feedback"


Outcomes = Mapping[Key, Outcome]


def print_report(outcomes: Outcomes) -> None:
    print(f"\n{'':46} right  last Q   junk active threshold examined statements undone")
    for key in sorted(outcomes, key=lambda each: (each.workload, each.feedback)):
        year = outcomes[key]
        last = max(month for month, counts in enumerate(year.months) if counts)
        print(
            f"{key!s:46}{year.right():6.1f}{year.right(LAST_QUARTER):8.1f}"
            f"{100 * year.total('junk') / max(1, year.total('hits')):7.1f}{year.active[last]:7}"
            f"{year.suppress_threshold[last]:10.3f}{year.total('examined'):9}"
            f"{year.total('statements'):11}{year.undone_runs:7}"
        )
    print()
    for line in _targets(outcomes):
        print(line)


def _targets(outcomes: Outcomes) -> Iterator[str]:
    """Each is given wherever the trials that it needs were run."""
    cases: dict[str, dict[str, Outcome]] = {}
    for key, year in outcomes.items():
        case = f"{key.workload}, {'with' if key.feedback else 'no'} feedback"
        cases.setdefault(case, {})[key.arm] = year

    def having(*arms: str, workload: str = "") -> dict[str, dict[str, Outcome]]:
        wanted = {"loop", *arms}
        return {k: v for k, v in cases.items() if wanted <= v.keys() and k.startswith(workload)}

    for case, years in having(*FIXED).items():
        best = max(FIXED, key=lambda arm: years[arm].right())
        lead = years["loop"].right() - years[best].right()
        yield f"1. {case}: {lead:+.1f} points on the best fixed setting ({best})"
    if grid := having(*FIXED).values():
        means = (f"{arm} {fmean(y[arm].right() for y in grid):.1f}" for arm in ("loop", *FIXED))
        yield f"1. mean of {len(grid)} years: {', '.join(means)}"
    for case, years in having("no upkeep", workload="operations").items():
        loop, none = years["loop"], years["no upkeep"]
        lead = loop.right(LAST_QUARTER) - none.right(LAST_QUARTER)
        yield (
            f"2. {case}: {lead:+.1f} points on no upkeep in the last quarter, with "
            f"{loop.active[-1]} active memories to {none.active[-1]}"
        )
    for case, years in having("no upkeep", workload="archive").items():
        lead = years["loop"].right() - years["no upkeep"].right()
        yield f"3. {case}: {lead:+.1f} points on no upkeep"
    for case, years in having("nightly").items():
        loop, nightly = years["loop"], years["nightly"]
        scanning = nightly.total("examined") + nightly.total("scanned")
        yield (
            f"4. {case}: {loop.total('statements') / nightly.total('statements'):.2f} of the "
            f"nightly statements and {loop.total('examined') / nightly.total('examined'):.2f} of "
            f"its reads; {loop.total('examined') / scanning:.2f} of a nightly full pass"
        )
    for arm in ("loop from too high", "loop from too low"):
        for case, years in having(arm).items():
            year, loop = years[arm], years["loop"]
            yield (
                f"5. {case}, {arm}: {year.right(LAST_QUARTER):.1f} in the last quarter to "
                f"{loop.right(LAST_QUARTER):.1f} from the defaults; threshold "
                f"{year.suppress_threshold[-1]:g} to {loop.suppress_threshold[-1]:g}; active "
                f"{year.active[-1]} to {loop.active[-1]}"
            )


def _share(part: str, whole: str) -> Callable[[Outcome], list[float]]:
    return lambda year: [100 * m.get(part, 0) / max(1, m.get(whole, 0)) for m in year.months]


_ROWS: dict[str, Callable[[Outcome], list[float]]] = {
    "Right answer in top 5 (%)": _share("right", "asked"),
    "Stale or repeated hits (%)": _share("junk", "hits"),
    "Active memories": lambda year: [*year.active],
    "Upkeep: statements": lambda year: [m.get("statements", 0) for m in year.months],
    "Upkeep: records read": lambda year: [m.get("examined", 0) for m in year.months],
    "Suppress threshold": lambda year: year.suppress_threshold,
}
_COLOURS = {
    "no upkeep": "0.55",
    "nightly": "tab:orange",
    "fixed low": "tab:green",
    "fixed high": "tab:red",
    "loop from too high": "tab:purple",
    "loop from too low": "tab:cyan",
    "loop": "tab:blue",
}


def plot(outcomes: Outcomes, path: Path) -> None:
    workloads = list(dict.fromkeys(key.workload for key in outcomes))
    figure = Figure(figsize=(4 * len(workloads), 2.1 * len(_ROWS)), layout="constrained")
    grid = figure.subplots(len(_ROWS), len(workloads), sharex=True, squeeze=False)
    for row, (title, series) in zip(grid, _ROWS.items(), strict=True):
        row[0].set_ylabel(title)
        for key, year in outcomes.items():
            row[workloads.index(key.workload)].plot(
                range(1, 13),
                series(year),
                "--" if key.feedback else "-",
                color=_COLOURS[key.arm],
                linewidth=2.2 if key.arm == "loop" else 1,
                label=None if key.feedback else key.arm,
            )
    for top, bottom, workload in zip(grid[0], grid[-1], workloads, strict=True):
        top.set_title(workload)
        bottom.set_xlabel("Month")
    handles, labels = grid[0][0].get_legend_handles_labels()
    title = "Solid: no feedback. Dashed: feedback on a fifth of recalls."
    figure.legend(handles, labels, loc="outside lower center", ncols=4, title=title, frameon=False)
    figure.savefig(path, dpi=80)
