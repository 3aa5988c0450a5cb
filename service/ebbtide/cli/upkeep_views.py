"""How assessments and runs look in a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from rich.console import RenderableType
from rich.text import Text

from ebbtide.cli.output import counted, local_time, plain
from ebbtide.cli.views import columns
from ebbtide.client.results import State
from ebbtide.client.upkeep_results import Assessment, Change, Policy, Report, Run, Signal, Undone

_STATUS_STYLES = {"undone": "red", "interrupted": "yellow", "running": "cyan"}


def assessment(found: Assessment) -> Iterator[RenderableType]:
    yield Text(_headline(found), "bold")
    yield _sizes(found.sizes)
    yield _heading("What it sees")
    # A backlog of nothing is no news.
    shown = [each for each in found.signals if each.measured or "%" in each.summary]
    if shown:
        yield columns(*map(_signal, shown))
    if quiet := [each.name for each in found.signals if each not in shown and each.measured == 0]:
        yield Text(f"Clear: {_listed(quiet)}.", "dim")
    if unknown := [each.name for each in found.signals if each.measured is None]:
        yield Text(f"Not measurable yet: {_listed(unknown)}.", "dim")

    yield _heading("What it will do")
    yield from _plan(found)
    if found.leaving:
        yield _heading("Leaving recall, unless they prove helpful")
        yield columns(
            *(
                (local_time(each.leaves_at or found.at), Text(each.id, "dim"), plain(each.text))
                for each in found.leaving
            )
        )
    if found.recent_runs:
        yield _heading("What earlier runs achieved")
        yield from runs(found.recent_runs)
    yield _heading("Policy")
    yield _policy_in_brief(found.policy)


def runs(found: Sequence[Run]) -> Iterator[RenderableType]:
    for run in found:
        status = Text(f"{run.status}, by {run.trigger}", _STATUS_STYLES.get(run.status, "dim"))
        when = local_time(run.started_at)
        yield columns((when, Text.assemble((run.id, "dim"), "  ", status)), ("", run.summary))


def report(found: Report) -> Iterator[RenderableType]:
    yield Text(found.summary, "bold")
    for run in found.runs:
        if run.status != "preview":
            yield Text(f"\n{run.id}: {run.summary if len(found.runs) > 1 else run.status}", "dim")
        else:
            yield Text()
            yield from (Text(step.reason) for step in run.plan)
        yield from _changes(run.examples)


def undone(found: Undone) -> Iterator[RenderableType]:
    yield Text(found.run.summary)
    yield from _changes(found.skipped)
    if more := found.skipped_count - len(found.skipped):
        yield Text(f"… and {more:,} more", "dim")


def policy(found: Policy) -> Iterator[RenderableType]:
    values = asdict(found) | {"max_active": found.max_active or "no cap"}
    yield columns(*((Text(name, "dim"), str(value).lower()) for name, value in values.items()))


def _headline(found: Assessment) -> str:
    if not any(found.sizes.values()):
        return "This namespace is empty."
    if found.policy.paused:
        return "Upkeep is paused. `ebbtide policy --resume` starts it again."
    if found.resting_until:
        return f"Upkeep had a setback, and holds back until {local_time(found.resting_until)}."
    high = [each.name for each in found.signals if each.pressure >= 1]
    return f"Needs attention: {_listed(high)}." if high else "Healthy."


def _sizes(sizes: Mapping[str, int]) -> Text:
    others = [f"{sizes[each]:,} {each}" for each in list(State)[1:] if sizes.get(each)]
    return Text(", ".join([counted(sizes["active"], "active memory", "active memories"), *others]))


def _signal(signal: Signal) -> tuple[RenderableType, ...]:
    style = "red" if signal.pressure >= 1 else "yellow" if signal.pressure >= 0.5 else "green"
    limit = f"{signal.threshold:.0%}" if "%" in signal.summary else f"{signal.threshold:g}"
    return (
        Text(f"{signal.pressure:5.2f}", style),
        signal.name.replace("_", " "),
        Text.assemble(signal.summary, (f" Threshold {limit}.", "dim")),
    )


def _plan(found: Assessment) -> Iterator[RenderableType]:
    if found.plan:
        yield columns(
            *(
                (
                    "now" if step.due_at <= found.at else local_time(step.due_at),
                    Text(step.job, "bold"),
                    Text.assemble(step.reason, (f" About {counted(step.cost, 'read')}.", "dim")),
                )
                for step in found.plan
            )
        )
    elif found.next_due_at:
        yield Text(f"Nothing until {local_time(found.next_due_at)}, unless a request comes.")
    else:
        yield Text("Nothing, unless a request comes.")


def _policy_in_brief(found: Policy) -> Text:
    cap = f"; at most {found.max_active:,} active" if found.max_active else ""
    bars = {"retires": found.retire_bar, "merges": found.merge_bar}
    judge = "".join(
        f" The judge {verb} from a confidence of {x:g}." for verb, x in bars.items() if x
    )
    return Text(
        f"Archive at a retention of {found.prune_threshold:g}, suppress at "
        f"{found.suppress_threshold:g}, compress at {found.compress_threshold:g}; self-tuning is "
        f"{'on' if found.self_tuning else 'off'}{cap}."
        + (judge if found.judge_retires else " The judge may only dispute.")
    )


def _changes(changes: Sequence[Change]) -> Iterator[RenderableType]:
    for change in changes:
        why = plain(f"{change.memory_id} · {change.reason}", "dim")
        yield columns((Text(f"{change.action:<11}", "cyan"), plain(change.text)), ("", why))


def _heading(words: str) -> Text:
    return Text(f"\n{words}", "bold")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(name.replace("_", " ") for name in names)
