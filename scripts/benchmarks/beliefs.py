"""How often Ebbtide merges, retires and disputes the right notes, through gRPC and after upkeep.

From the repository root: python -m scripts.benchmarks.beliefs DATA_FOLDER
"""

import argparse
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from ebbtide.api.embedded import running_service
from ebbtide.models.embedder import load_embedder
from ebbtide.settings import Settings

from .beliefs_stores import RuleStore, ServiceStore, cosine_gate, stock_nli
from .beliefs_trials import TRIALS, Source, Store

METHODS = ("ebbtide", "cosine", "stock-nli")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--full", action="store_true", help="every row, not a seeded sample")
    parser.add_argument("--only", nargs="+", choices=list(TRIALS), default=list(TRIALS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    arguments = parser.parse_args()
    source = Source(arguments.data, arguments.seed, arguments.full)

    with TemporaryDirectory() as scratch, ExitStack() as resources:
        stores = {name: _open(name, Path(scratch), resources) for name in arguments.methods}
        print(f"{'':54}{'cases':>7}", *(f"{name:>12}" for name in stores), flush=True)
        for trial in arguments.only:
            rows = _run(trial, source, stores)
            service = stores.get("ebbtide")
            cost = service.take_cost() if isinstance(service, ServiceStore) else ""
            print(f"{trial}: {cost}", *rows, sep="\n", flush=True)


def _open(method: str, scratch: Path, resources: ExitStack) -> Store:
    # The loop is off only so that upkeep runs at a known point: after each load.
    settings = Settings(home=scratch / "home", address="127.0.0.1:0", upkeep=False)
    if method == "ebbtide":
        return ServiceStore(resources.enter_context(running_service(settings)))
    rule = cosine_gate if method == "cosine" else stock_nli(scratch)
    return RuleStore(load_embedder(settings.embedder, settings.cache), rule)


def _run(trial: str, source: Source, stores: dict[str, Store]) -> list[str]:
    marks: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for name, store in stores.items():
        for figure, mark in TRIALS[trial](source, store):
            marks[figure][name].append(mark)
    return [
        f"  {figure:52}{len(by_store[next(iter(stores))]):7,}"
        + "".join(f"{fmean(by_store[name]):13.1%}" for name in stores)
        for figure, by_store in marks.items()
    ]


if __name__ == "__main__":
    main()
