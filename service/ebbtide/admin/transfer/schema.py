"""The names that an export uses, which stay the same whatever the records call their fields.

When a field is renamed, keep its name here and add it to `renamed`. A new field needs a name here
and a default in its record, since earlier exports lack it.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic_core import to_json

from ebbtide_graph.admin.transfer import NamespaceState, RunState
from ebbtide_graph.records import Edge, Event, Memory, Observation, Receipt

Record = NamespaceState | RunState | Memory | Observation | Event | Edge | Receipt


@dataclass(frozen=True)
class Schema:
    # In the order that they are written, with spaces between.
    names: str
    # The schemas of those that hold an object, a list of objects, or an object as JSON text.
    parts: Mapping[str, "Schema"] = field(default_factory=dict)
    # From a name in the export to the record's field, where the two differ.
    renamed: Mapping[str, str] = field(default_factory=dict)
    # Fields that an import works out for its own namespace and store.
    left_out: tuple[str, ...] = ()

    @cached_property
    def fields(self) -> dict[str, str]:
        return {name: self.renamed.get(name, name) for name in self.names.split()}

    def exported(self, stored: dict[str, Any]) -> dict[str, Any]:
        values = {name: stored[each] for name, each in self.fields.items() if each in stored}
        for name in self.parts.keys() & values.keys():
            values[name] = _within(values[name], self.parts[name].exported)
        return values

    def stored(self, exported: dict[str, Any]) -> dict[str, Any]:
        values = dict(exported)
        for name in self.parts.keys() & values.keys():
            values[name] = _within(values[name], self.parts[name].stored)
        return {each: values[name] for name, each in self.fields.items() if name in values}


def _within(value: Any, convert: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
    if isinstance(value, str):
        return to_json(_within(json.loads(value), convert)).decode()
    if isinstance(value, list):
        return [_within(each, convert) for each in value]
    if not isinstance(value, dict):
        return value
    converted = convert(value)
    # In the order that they came, so that JSON text comes through letter for letter.
    return {name: converted[name] for name in (*value, *converted) if name in converted}


_FINDINGS = Schema("recalls hits repeated_hits noisy_hits regrets")
_TUNING = Schema(
    """recalls_reviewed_to events_reviewed_to recent unweighed last_step moved_at reason ceiling
    ceiling_at interval_moved_at shed_to answers_weighed_to""",
    parts={"recent": _FINDINGS, "unweighed": _FINDINGS},
)
_POLICY = Schema(
    """prune_threshold suppress_threshold compress_threshold compress_after_days retire_threshold
    retire_contradiction edge_threshold reconsolidate_days paused self_tuning max_active
    judge_retires retire_bar merge_bar tuning""",
    parts={"tuning": _TUNING},
)
_RUN = Schema(
    """id trigger status started_at finished_at summary signals plan changed actions tally
    adjustments example_ids examined probes probes_passed_before probes_passed_after sizes_before
    sizes""",
    parts={
        "signals": Schema("name measured threshold pressure summary"),
        "plan": Schema("job signal measured threshold pressure cost due_at reason"),
        "adjustments": Schema("setting before after reason"),
    },
    left_out=("namespace",),
)
_MEMORY = Schema(
    """id sequence kind text wording_id first_wording reading gist subject key state source thread
    metadata_json valid_from opening_sequence valid_to expires_at last_observed_at observation_count
    importance priority strategic contradiction pinned trust trust_history helpful_count
    unhelpful_count forgotten stability difficulty reviewed_at use_count last_used_at last_recall_id
    unscored_uses provisional spared stale unswept due_at leaves_at cascade_stamp standing helped_at
    boosted_at rewarded_count connected_at placing shape set_apart support cohesion
    occurs_at occurs_until document section line in_version judge_version""",
    left_out=("namespace",),
)
_OBSERVATION = Schema(
    "id sequence memory_id text source thread metadata_json observed_at recorded_at excerpt_of",
    left_out=("namespace", "fingerprint"),
)
_EDGE = Schema(
    """type start end kind at strength prune_at confidence reason backing partial held_back
    confirmed judge_version span"""
)
_UNDO = Schema(
    "before after added removed",
    parts={"before": _MEMORY, "after": _MEMORY, "added": _EDGE, "removed": _EDGE},
)
_EVENT = Schema(
    "id sequence memory_id action reason at run_id evidence_id confidence undo_json",
    parts={"undo_json": _UNDO},
    left_out=("namespace",),
)
_PLACEMENT = Schema(
    "memory_id observation_id outcome retired_ids disputed_ids novelty pairs_judged"
)
_RECEIPT = Schema(
    "request_id result_json", {"result_json": _PLACEMENT}, left_out=("namespace", "payload_hash")
)

RECORDS: dict[str, tuple[type[Record], Schema]] = {
    "namespace": (NamespaceState, Schema("sequence policy", parts={"policy": _POLICY})),
    "run": (RunState, Schema("number run", parts={"run": _RUN})),
    "memory": (Memory, _MEMORY),
    "observation": (Observation, _OBSERVATION),
    "event": (Event, _EVENT),
    "edge": (Edge, _EDGE),
    "receipt": (Receipt, _RECEIPT),
}
