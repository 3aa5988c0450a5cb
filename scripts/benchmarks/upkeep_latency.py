"""How much slower recall is while the loop works through a large backlog in another namespace.

From the repository root: python -m scripts.benchmarks.upkeep_latency DATA
"""

import argparse
import csv
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from ebbtide import Client
from ebbtide.api.embedded import running_service
from ebbtide.settings import Neo4jSettings, Settings

from .recall_data import chatter, shuffled_questions

NOTES = 500
# Idle and busy stretches take turns, so that whatever else loads the machine falls on both.
ROUNDS = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds locomo/, memora/ and loghub/")
    parser.add_argument("--seconds", type=float, default=15, help="the length of a stretch")
    parser.add_argument("--pause", type=float, default=0.05, help="seconds between recalls")
    options = parser.parse_args()
    with (options.data / "loghub" / "BGL_2k.log_structured.csv").open(encoding="utf-8") as file:
        lines = [row["Content"] for row in csv.DictReader(file)]
    questions = cycle(shuffled_questions(options.data, seed=1))

    with TemporaryDirectory() as home:
        settings = Settings(home=Path(home), address="127.0.0.1:0", neo4j=Neo4jSettings(uri=None))
        with (
            running_service(settings) as service,
            Client("asked", address=service.address, api_key=service.api_key) as asked,
            Client("tended", address=service.address, api_key=service.api_key) as tended,
        ):
            turns = [each.text for each in chatter(options.data, NOTES)]
            for client, texts in ((asked, turns), (tended, lines)):
                client.update_policy(paused=True)
                client.remember_many({"text": each, "judge": False} for each in texts)
            _time_recalls(asked, questions, options.seconds, 0)
            times: dict[str, list[float]] = {"idle": [], "during upkeep": []}
            for _ in range(ROUNDS):
                for name, found in times.items():
                    tended.update_policy(paused=name == "idle")
                    # Long enough for the loop to begin, or to end its page.
                    _time_recalls(asked, questions, 3, options.pause)
                    found += _time_recalls(asked, questions, options.seconds, options.pause)
            examined = sum(run.examined for run in tended.runs())
            left = sum(step.measured for step in tended.assess().plan)

    p95 = {name: quantiles(found, n=20)[-1] for name, found in times.items()}
    for name, found in times.items():
        print(f"{name}: {len(found)} recalls, p50 {median(found):.1f} ms, p95 {p95[name]:.1f} ms")
    print(f"p95 during upkeep is {p95['during upkeep'] / p95['idle']:.2f} x idle")
    print(f"Upkeep read {examined:,} records meanwhile, and had a backlog of {left:,} left")


def _time_recalls(
    client: Client, questions: Iterator[str], seconds: float, pause: float
) -> list[float]:
    times, end = [], time.monotonic() + seconds
    while (began := time.monotonic()) < end:
        client.recall(next(questions), peek=True)
        times.append(1000 * (time.monotonic() - began))
        time.sleep(pause)
    return times


if __name__ == "__main__":
    main()
