"""A simulated year of three workloads: no upkeep, timers at fixed thresholds, and the loop.

From the repository root: python -m scripts.benchmarks.year DATA [--results FILE] [--plot FILE]
Each finished trial is added to the results file, and a later call skips those that it holds.
"""

import argparse
import json
import sys
import tempfile
import time
from dataclasses import asdict
from itertools import product
from pathlib import Path
from random import Random

from ebbtide import Client
from ebbtide.api.embedded import running_service
from ebbtide.settings import Neo4jSettings, Settings
from ebbtide_graph.records import new_id

from .year_report import Key, plot, print_report
from .year_trial import Arm, Outcome, SimulatedClock, Trial, instrument
from .year_workloads import WEEKS, WORKLOADS, Week

ARMS = (
    Arm("loop", "loop"),
    Arm("no upkeep", "none"),
    Arm("nightly", "nightly"),
    Arm("fixed low", "after writes", (0.08, 0.14, 0.31)),
    Arm("fixed high", "after writes", (0.34, 0.40, 0.57)),
)
# These get no feedback, which would only help them.
RECOVERIES = (
    Arm("loop from too high", "loop", (0.74, 0.80, 0.97)),
    Arm("loop from too low", "loop", (0.0, 0.0, 0.0)),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds loghub/, memora/ and factconsolidation/")
    parser.add_argument("--results", type=Path, help="JSON Lines, to resume from and add to")
    parser.add_argument("--plot", type=Path, help="where to save the plot by month")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--weeks", type=int, default=WEEKS, choices=range(2, WEEKS + 1), metavar="N"
    )
    parser.add_argument(
        "--batch-weeks", type=int, default=4, choices=(1, 2, 4), help="how often notes are written"
    )
    parser.add_argument("--workload", action="append", choices=list(WORKLOADS))
    parser.add_argument("--arm", action="append", choices=[arm.name for arm in ARMS + RECOVERIES])
    parser.add_argument("--no-feedback", action="store_true", help="skip the years with feedback")
    options = parser.parse_args()

    years = {
        name: WORKLOADS[name](options.data, Random(options.seed), options.batch_weeks)[
            : options.weeks
        ]
        for name in options.workload or WORKLOADS
    }
    for name, weeks in years.items():
        notes, asked = (
            sum(len(getattr(w, part)) for w in weeks) for part in ("notes", "questions")
        )
        print(f"{name}: {notes} notes and {asked} questions in {len(weeks)} weeks")
    trials = [
        (Key(workload, arm.name, feedback), arm)
        for feedback, arms in ((False, ARMS + RECOVERIES), (True, ARMS))
        for arm, workload in product(arms, years)
        if arm.name in (options.arm or [arm.name]) and not (feedback and options.no_feedback)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        results = options.results or Path(scratch, "results.jsonl")
        results.touch()
        if waiting := [(key, arm) for key, arm in trials if key not in _read(results)]:
            _run(waiting, years, options.seed, Path(scratch, "home"), results)
        outcomes = _read(results)
    print_report(outcomes)
    if options.plot:
        plot(outcomes, options.plot)


def _run(
    trials: list[tuple[Key, Arm]],
    years: dict[str, list[Week]],
    seed: int,
    home: Path,
    results: Path,
) -> None:
    clock = SimulatedClock()
    settings = Settings(
        home=home, address="127.0.0.1:0", upkeep=False, neo4j=Neo4jSettings(uri=None)
    )
    with running_service(settings, clock) as service:
        sent = instrument(service.context)
        for number, (key, arm) in enumerate(trials, start=1):
            began = time.monotonic()
            with Client(new_id("year"), address=service.address, api_key=service.api_key) as client:
                trial = Trial(service, clock, sent, client)
                outcome = trial.live(years[key.workload], arm, feedback=key.feedback, seed=seed)
            with results.open("a") as file:
                print(json.dumps([key, asdict(outcome)]), file=file)
            seconds = time.monotonic() - began
            print(f"{number}/{len(trials)} {key}: {seconds:.0f} s", file=sys.stderr)


def _read(results: Path) -> dict[Key, Outcome]:
    rows = map(json.loads, results.read_text().splitlines())
    return {Key(*key): Outcome(**outcome) for key, outcome in rows}


if __name__ == "__main__":
    main()
