"""Adds up what a run does, page by page."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from ebbtide.core.job import Page
from ebbtide.upkeep.rules import reporting
from ebbtide.upkeep.rules.tuning import TUNED
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Event
from ebbtide_graph.upkeep.runs import LONGEST_TEXT_SHOWN, Adjustment, Change, Run, RunStatus, Step

EXAMPLES_OF_AN_ACTION = 3


class Ledger:
    def __init__(self, run: Run) -> None:
        self.opened = run
        self.steps: list[Step] = []
        self.changed_ids: set[str] = set()
        self.examined = 0
        self.has_written = False
        # By event id. The texts are only for a preview, whose events cannot be read back.
        self.examples: dict[str, Change] = {}
        self.adjustments: list[Adjustment] = []
        self._actions: Counter[str] = Counter()
        self._tally: Counter[str] = Counter()

    def add_page(self, draft: Draft, page: Page) -> None:
        self.examined += page.examined
        self._tally += page.tally
        self.add_events(draft.events, draft)
        before, after = draft.base.policy, draft.policy
        self.adjustments += [
            Adjustment(setting=name, before=old, after=new, reason=after.tuning.reason)
            for name in TUNED
            if (old := getattr(before, name)) != (new := getattr(after, name))
        ]
        self.has_written |= bool(
            draft.put_edges or draft.dropped_edges or draft.events or before != after
        ) or (draft.memories != draft.stored)

    def add_events(self, events: Iterable[Event], draft: Draft | None = None) -> None:
        for event in events:
            self.changed_ids.add(event.memory_id)
            self._actions[event.action] += 1
            if self._actions[event.action] <= EXAMPLES_OF_AN_ACTION:
                text = draft.memories[event.memory_id].text if draft else ""
                self.examples[event.id] = Change(
                    memory_id=event.memory_id,
                    text=text[:LONGEST_TEXT_SHOWN],
                    action=event.action,
                    reason=event.reason,
                )

    def so_far(self) -> Run:
        return replace(
            self.opened,
            plan=tuple(self.steps) or self.opened.plan,
            changed=len(self.changed_ids),
            actions=dict(self._actions),
            tally=dict(self._tally),
            adjustments=tuple(self.adjustments) or self.opened.adjustments,
            example_ids=tuple(self.examples),
            examined=self.examined,
        )


def ended(run: Run, status: RunStatus, now: datetime) -> Run:
    run = replace(run, status=status, finished_at=now)
    return replace(run, summary=reporting.of_run(run))
