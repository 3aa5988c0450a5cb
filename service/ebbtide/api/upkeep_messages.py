"""Turns upkeep's records into the contract's messages."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ebbtide.upkeep.rules import reporting
from ebbtide.v1 import upkeep_pb2 as pb
from ebbtide_graph.records import Policy
from ebbtide_graph.upkeep.runs import Change, Run, Signal, Step


def policy(record: Policy) -> pb.Policy:
    return pb.Policy(
        **{name: getattr(record, name) for name in pb.Policy.DESCRIPTOR.fields_by_name}
    )


def signal(record: Signal) -> pb.Signal:
    return pb.Signal(**asdict(record))


def step(record: Step) -> pb.Step:
    return pb.Step(**asdict(record))


def change(record: Change) -> pb.Change:
    return pb.Change(**asdict(record))


def run(record: Run, examples: Mapping[str, Change]) -> pb.Run:
    fields: dict[str, Any] = asdict(record) | {
        "trigger": f"TRIGGER_{record.trigger.name}",
        "status": f"RUN_STATUS_{record.status.name}",
        "examples": [change(examples[each]) for each in record.example_ids if each in examples],
    }
    return pb.Run(**{name: fields[name] for name in pb.Run.DESCRIPTOR.fields_by_name})


def report(runs: Sequence[Run], examples: Mapping[str, Change]) -> pb.Report:
    kept = reporting.not_undone(runs)
    return pb.Report(
        summary=reporting.of_runs(runs),
        changed=sum(each.changed for each in kept),
        actions=reporting.total(each.actions for each in kept),
        tally=reporting.total(each.tally for each in kept),
        runs=[run(each, examples) for each in runs],
    )
