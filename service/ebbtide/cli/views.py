"""How memories look in a terminal."""

import json
from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ebbtide.cli.output import counted, local_time, plain
from ebbtide.client.results import Hit, Memory, Period, RememberResult, State

_STATE_STYLES = {
    State.ACTIVE: "green",
    State.SUPPRESSED: "yellow",
    State.COMPRESSED: "cyan",
    State.RETIRED: "red",
    State.ARCHIVED: "dim",
    State.TRANSCRIPT: "blue",
}
_ENTRIES_SHOWN = 6


def _state(memory: Memory) -> Text:
    return Text(memory.state, _STATE_STYLES[memory.state])


def _facts(memory: Memory) -> Text:
    facts = [
        memory.id,
        memory.subject and f"about {memory.subject}",
        memory.document and f"{memory.document}:{memory.line}",
        memory.key and f"key {memory.key}",
        memory.observation_count > 1 and f"seen {memory.observation_count:,} times",
        memory.is_abstraction and "abstraction",
        memory.pinned and "pinned",
        memory.disputed_by and f"disputed by {', '.join(memory.disputed_by)}",
    ]
    return plain(" · ".join(str(fact) for fact in facts if fact), "dim")


def columns(*rows: Sequence[RenderableType]) -> Table:
    """Labels on the left, and text that wraps under itself on the right."""
    table = Table.grid(padding=(0, 2))
    for _ in rows[0][:-1]:
        table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def line(memory: Memory) -> Text:
    return Text("  ").join([Text(memory.id, "dim"), _state(memory), plain(memory.text)])


def brief(memory: Memory) -> Iterator[RenderableType]:
    yield line(memory)


def details(memory: Memory) -> Iterator[RenderableType]:
    fields = {
        "subject": memory.subject,
        "kind": memory.kind,
        "speaks of": memory.occurs_at and f"{memory.occurs_at:%Y-%m-%d}",
        "key": memory.key,
        "source": memory.source,
        "line": memory.line,
        "thread": memory.thread,
        "metadata": memory.metadata and json.dumps(memory.metadata, ensure_ascii=False),
        "since": local_time(memory.valid_from),
        "until": memory.valid_to and local_time(memory.valid_to),
        "expires": memory.expires_at and local_time(memory.expires_at),
        "leaves recall": memory.leaves_at and local_time(memory.leaves_at),
        "seen": f"{counted(memory.observation_count, 'time')}, "
        f"last {local_time(memory.last_observed_at)}",
        "recalled": counted(memory.use_count, "time"),
        "standing": f"importance {memory.importance:.2f}, priority {memory.priority:.2f}, "
        f"trust {memory.trust:.2f}, retrievability {memory.retrievability:.2f}",
        "pinned": memory.pinned and "yes",
        "abstraction": memory.is_abstraction and "yes",
        "retired by": memory.retired_by,
        "disputed by": ", ".join(memory.disputed_by),
        "stood for by": memory.abstraction_id,
    }
    yield from (plain(part, "bold") for part in memory.text.split("\n"))
    yield columns(
        (Text("id", "dim"), memory.id),
        (Text("state", "dim"), _state(memory)),
        *((Text(name, "dim"), plain(str(value))) for name, value in fields.items() if value),
    )


def remembered(result: RememberResult) -> Iterator[RenderableType]:
    outcome = f"{result.outcome} earlier" if result.replayed else result.outcome
    related = (("retired", result.retired), ("disputes", result.disputed))
    yield columns(
        (Text(outcome, "bold"), Text(result.memory.id, "dim"), plain(result.memory.text)),
        *(
            (Text(label, "red"), Text(memory.id, "dim"), plain(memory.text))
            for label, memories in related
            for memory in memories
        ),
    )


def hits(found: Sequence[Hit], *, brief: bool = False) -> Iterator[RenderableType]:
    for hit in found:
        memory, parts = hit.memory, hit.why.parts
        scores = ", ".join(f"{name} {parts[name]:.2f}" for name in parts if round(parts[name], 2))
        why = hit.why.summary if brief or not scores else f"{hit.why.summary} ({scores})"
        why += " Only a part is shown." if hit.cut else ""
        since = Text(f" · since {local_time(memory.valid_from)} · ", "dim")
        rows = [
            (Text(f"{hit.score:.2f}", "bold"), plain(memory.text, "dim" if hit.weak else "")),
            (Text("weak" if hit.weak else "", "yellow"), plain(why, "dim")),
            (Text(), Text.assemble(_state(memory), since, _facts(memory))),
        ]
        yield columns(*rows[: 2 if brief else 3])


def _entries(period: Period) -> Iterator[str]:
    """What was said and done, each wording and each reason once."""
    wordings: dict[tuple[str, str], list[str]] = {}
    for seen in period.observations:
        wordings.setdefault((seen.text, seen.source), []).append(local_time(seen.observed_at))
    for (text, source), times in wordings.items():
        span = times[0] if len(times) == 1 else f"{len(times):,} times, {times[0]} to {times[-1]}"
        words = "" if text == period.memory.text else f": {text}"
        yield f"seen {span}{f' from {source}' if source else ''}{words}"
    yield from dict.fromkeys(
        f"{event.action}: {event.reason}" if event.reason else event.action
        for event in period.events
        if event.reason != period.reason or not event.reason
    )


def timeline(periods: Sequence[Period], *, full: bool = False) -> Iterator[RenderableType]:
    rows: list[tuple[RenderableType, RenderableType, RenderableType]] = []
    for period in periods:
        memory = period.memory
        style = _STATE_STYLES[memory.state]
        rail = Text("│", "dim")
        mark = Text("○" if memory.valid_to else "●", style)
        rows.append((local_time(memory.valid_from), mark, plain(memory.text, "bold")))
        rows.append(("", rail, Text.assemble(_state(memory), (" · ", "dim"), _facts(memory))))
        entries = list(_entries(period))
        if period.source_ids:
            entries.insert(0, f"stands for {counted(len(period.source_ids), 'memory', 'memories')}")
        if not full and len(entries) > _ENTRIES_SHOWN + 1:
            left_out = len(entries) - _ENTRIES_SHOWN
            half = _ENTRIES_SHOWN // 2
            entries[half:-half] = [f"… {left_out:,} more; --full shows them"]
        rows += [("", rail, plain(entry, "dim")) for entry in entries]
        if memory.valid_to:
            end = Text("▼" if memory.retired_by else "■", style)
            rows.append(
                (Text(local_time(memory.valid_to), "dim"), end, plain(period.reason, style))
            )
    if rows:
        yield columns(*rows)
