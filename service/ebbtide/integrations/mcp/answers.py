"""What the tools return: only what an agent can act on, since it pays for each token."""

from datetime import datetime
from typing import Any

from ebbtide import Hit, Memory, Period, RememberResult

Answer = dict[str, Any]

EVIDENCE_SHOWN = 5
PERIODS_SHOWN = 50


def _without_blanks(**fields: object) -> Answer:
    return {
        name: value.isoformat(timespec="seconds") if isinstance(value, datetime) else value
        for name, value in fields.items()
        if value
    }


def memory(found: Memory) -> Answer:
    return _without_blanks(
        id=found.id,
        text=found.text,
        state=found.state.value,
        subject=found.subject,
        key=found.key,
        source=found.source,
        since=found.valid_from,
        until=found.valid_to or found.expires_at,
        times_observed=found.observation_count > 1 and found.observation_count,
        pinned=found.pinned,
        is_summary=found.is_abstraction,
        replaced_by=found.retired_by,
        disputed_by=found.disputed_by,
    )


def observed(result: RememberResult) -> Answer:
    return _without_blanks(
        outcome=result.outcome.value,
        memory=memory(result.memory),
        retired=[memory(each) for each in result.retired],
        disputed=[memory(each) for each in result.disputed],
    )


def hit(found: Hit) -> Answer:
    return memory(found.memory) | _without_blanks(
        score=round(found.score, 2), why=found.why.summary, weak=found.weak
    )


def history(periods: list[Period]) -> Answer:
    return _without_blanks(
        periods=[_period(each) for each in periods[-PERIODS_SHOWN:]],
        earlier_periods_left_out=max(0, len(periods) - PERIODS_SHOWN),
    )


def _period(period: Period) -> Answer:
    evidence = [
        _without_blanks(text=each.text, source=each.source, at=each.observed_at)
        for each in period.observations[-EVIDENCE_SHOWN:]
    ]
    return memory(period.memory) | _without_blanks(
        why_it_ended=period.reason, latest_evidence=evidence, stands_for=len(period.source_ids)
    )
