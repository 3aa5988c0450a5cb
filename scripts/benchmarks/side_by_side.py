"""Recall quality and speed of Ebbtide and its peers, on the same data with the same embedder.

Stores and figures are kept in WORK, so a run can be split: what is printed is the latest of each.
"""

import argparse
import json
import signal
from dataclasses import replace
from functools import partial
from pathlib import Path

from . import answers, fairness, recall_report, recall_scale, timing_stores
from .peers.ebbtide_system import served
from .peers.launch import PEERS, ROOT, measure_peer
from .peers.measure import Figures, Plan, quality, write_rate

TASKS = (
    *("quality", "rerank", "answers", "load"),
    *("speed", "writes", "large", "start", "fairness", "extras"),
)


def main() -> None:
    # Postgres would outlive a run that was simply killed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    options = _options()
    plan = Plan(
        data=options.data.resolve(),
        work=options.work.resolve(),
        seed=options.seed,
        reranked=options.reranked,
        stored=options.small,
        written=options.written,
        timed=options.timed,
    )
    material = None
    if "answers" in options.tasks:
        material = answers.Material(options.streams, plan.data, options.personas)
    if "ebbtide" in options.only:
        measure_ebbtide(plan, options)
        if material:
            material.put_to_ebbtide(_within(plan, "ebbtide").work)
    for name, peer in PEERS.items():
        if options.peers and name in options.only:
            own = _within(plan, name)
            run = partial(measure_peer, peer, options.peers.resolve(), own)
            if tasks := [x for x in peer.tasks if x in options.tasks and x != "answers"]:
                run(tasks)
            if material and "answers" in peer.tasks:
                material.put_to_peer(own.work, partial(run, ["answers"]))
    recall_report.show(plan.work, options.chart)


def _options() -> argparse.Namespace:
    systems = ["ebbtide", *PEERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds locomo/ and memora/")
    parser.add_argument("work", type=Path)
    parser.add_argument("--peers", type=Path, help="the folder that peers/install made")
    parser.add_argument("--only", nargs="*", choices=systems, default=systems)
    parser.add_argument("--tasks", nargs="*", choices=TASKS, default=TASKS)
    parser.add_argument("--small", type=int, default=10_000, help="memories in the small store")
    parser.add_argument("--large", type=int, default=100_000, help="in the large one; 0 for none")
    parser.add_argument("--written", type=int, default=500, help="notes in a timed import")
    parser.add_argument("--timed", type=int, default=200, help="questions timed")
    parser.add_argument("--starts", type=int, default=3, help="starts timed")
    parser.add_argument("--reranked", type=int, default=1000, help="questions a conversation")
    parser.add_argument(
        "--streams", type=Path, nargs="*", default=[ROOT / "scripts/judge/streams/fresh"]
    )
    parser.add_argument("--personas", nargs="*", default=(), help="of Memora; default: all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--chart", type=Path, help="an image file to draw")
    options = parser.parse_args()
    if options.large and options.large <= options.small:
        parser.error("--large must be more than --small, or 0.")
    return options


def measure_ebbtide(plan: Plan, options: argparse.Namespace) -> None:
    own, tasks, large = _within(plan, "ebbtide"), set(options.tasks), options.large

    def keep(task: str, figures: Figures) -> None:
        (own.work / f"{task}.json").write_text(json.dumps(figures))

    if asked := [task for task in ("quality", "rerank") if task in tasks]:
        with served(own.work) as system:
            for name in asked:
                keep(name, quality(system, own, rerank=name == "rerank"))
    if "load" in tasks:
        timing_stores.prepared(plan, large or plan.stored)
        timing_stores.prepared(plan, plan.stored)
    if tasks & {"speed", "writes"}:
        with recall_scale.serving(plan, plan.stored) as system:
            if "speed" in tasks:
                keep("speed", recall_scale.recalls(system, plan, plan.stored))
            if "writes" in tasks:
                notes = write_rate(system, plan)
                keep("writes", notes | recall_scale.conversation_rate(system, plan))
    if "large" in tasks and large:
        with recall_scale.serving(plan, large) as system:
            keep("large", recall_scale.recalls(system, plan, large))
    if "start" in tasks:
        keep("start", recall_scale.starts(plan, options.starts))
    if "fairness" in tasks:
        keep("fairness", fairness.measure(_within(plan, "ebbtide-fairness").work, plan.seed))
    if "extras" in tasks:
        keep("extras", recall_scale.extras(plan, large))


def _within(plan: Plan, folder: str) -> Plan:
    (plan.work / folder).mkdir(parents=True, exist_ok=True)
    return replace(plan, work=plan.work / folder)


if __name__ == "__main__":
    main()
