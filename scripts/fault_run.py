"""Kills replicas of the service and their Neo4j at random under load, then checks the graph.

It starts a Neo4j of its own, in a new folder, and exits with 1 if any promise was broken.
"""

import json
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from faults.trial import Plan, Trial


def main(
    seed: int = 1,
    clients: int = 16,
    service_kills: int = 90,
    neo4j_kills: int = 15,
    calls_per_life: Annotated[int, typer.Option(help="Mean calls between a replica's kills.")] = 15,
    pause: Annotated[float, typer.Option(help="Mean seconds between a client's calls.")] = 2,
    minutes: Annotated[float, typer.Option(help="Stop killing after this long.")] = 120,
    keep: Annotated[Path | None, typer.Option(help="A new folder for the store and logs.")] = None,
) -> None:
    plan = Plan(
        seed=seed,
        clients=clients,
        service_kills=service_kills,
        neo4j_kills=neo4j_kills,
        calls_per_life=calls_per_life,
        pause=pause,
        minutes=minutes,
    )
    started = time.monotonic()
    with ExitStack() as resources:
        if keep:
            keep.mkdir(parents=True)
        trial = Trial(plan, keep or Path(resources.enter_context(TemporaryDirectory())), resources)
        trial.run()
    figures = {"clients": clients, "seconds": round(time.monotonic() - started)}
    figures |= dict(sorted(trial.tally.counts.items()))
    print(json.dumps({**figures, "problems": trial.tally.problems}, indent=2))
    raise typer.Exit(1 if trial.tally.problems else 0)


if __name__ == "__main__":
    typer.run(main)
