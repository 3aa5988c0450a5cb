"""Recall quality and speed of Ebbtide and its peers, on the same data with the same embedder.

Stores and figures are kept in WORK, so a run can be split: what is printed is the latest of each.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from . import fairness, recall_report, recall_scale
from .peers.ebbtide_system import served
from .peers.launch import PEERS, measure_peer
from .peers.measure import Figures, Plan, quality
from .recall_data import chatter

TASKS = ("quality", "rerank", "load", "speed", "fairness")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds locomo/ and memora/")
    parser.add_argument("work", type=Path)
    parser.add_argument("--peers", type=Path, help="the folder that peers/install made")
    parser.add_argument("--only", nargs="*", choices=["ebbtide", *PEERS])
    parser.add_argument("--tasks", nargs="*", choices=TASKS, default=TASKS)
    parser.add_argument("--small", type=int, default=10_000, help="memories in the small store")
    parser.add_argument("--large", type=int, default=100_000, help="in the large one; 0 for none")
    parser.add_argument("--written", type=int, default=1000, help="notes in a timed import")
    parser.add_argument("--timed", type=int, default=200, help="questions timed")
    parser.add_argument("--reranked", type=int, default=1000, help="questions a conversation")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--chart", type=Path, help="an image file to draw")
    options = parser.parse_args()

    plan = Plan(
        data=options.data.resolve(),
        work=options.work.resolve(),
        seed=options.seed,
        reranked=options.reranked,
        stored=options.small,
        written=options.written,
        timed=options.timed,
    )
    chosen = options.only if options.only is not None else ["ebbtide", *PEERS]
    if "ebbtide" in chosen:
        measure_ebbtide(plan, options.large, options.tasks)
    for name, peer in PEERS.items():
        tasks = [task for task in peer.tasks if task in options.tasks]
        if options.peers and name in chosen and tasks:
            measure_peer(peer, options.peers.resolve(), _within(plan, name), tasks)
    recall_report.show(plan.work, options.chart)


def measure_ebbtide(plan: Plan, large_size: int, tasks: list[str]) -> None:
    own = _within(plan, "ebbtide")

    def keep(task: str, figures: Figures) -> None:
        (own.work / f"{task}.json").write_text(json.dumps(figures))

    if asked := [task for task in ("quality", "rerank") if task in tasks]:
        with served(own.work) as system:
            for name in asked:
                keep(name, quality(system, own, rerank=name == "rerank"))
    if "fairness" in tasks:
        keep("fairness", fairness.measure(_within(plan, "ebbtide-fairness").work, plan.seed))
    if not {"load", "speed"} & set(tasks):
        return
    # Both stores get the same new notes, which neither holds yet.
    held = max(plan.stored, large_size)
    new_turns = chatter(plan.data, held + 2 * plan.written)[held:]
    for task, size in {"speed": plan.stored, "large": large_size}.items():
        large = task == "large"
        if size:
            sized = replace(_within(plan, f"ebbtide-{'large' if large else 'small'}"), stored=size)
            recall_scale.prepare(sized, tenants=large)
            if "speed" in tasks:
                keep(task, recall_scale.measure(sized, new_turns, large=large))


def _within(plan: Plan, folder: str) -> Plan:
    (plan.work / folder).mkdir(parents=True, exist_ok=True)
    return replace(plan, work=plan.work / folder)


if __name__ == "__main__":
    main()
