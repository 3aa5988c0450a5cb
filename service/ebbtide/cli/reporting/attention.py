"""What a person should look at first, each with the commands that deal with it."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ebbtide import Assessment, BeliefChange, Dispute, Run
from ebbtide.cli.output import counted, local_time

MOST_NAMED = 5

# For a signal over its threshold. Any other is explained by `assess`.
_REMEDIES = {
    "redundancy": ("Merge the repeats", "dream"),
    "regret": ("See what upkeep hid", "runs"),
    "undone_retirements": ("Answer the other decisions", "review"),
    "undone_merges": ("Answer the other decisions", "review"),
}


@dataclass(frozen=True)
class Case:
    # Pairs of a label and what it labels.
    quotes: Sequence[tuple[str, str]] = ()
    reason: str = ""
    commands: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Concern:
    title: str
    cases: Sequence[Case]
    # How many cases there are beyond these, and the command that goes through them all.
    more: int = 0
    commands: Sequence[tuple[str, str]] = ()


def command(namespace: str, words: str) -> str:
    return f"ebbtide {words} -n {shlex.quote(namespace)}"


def concerns(
    health: Assessment,
    disputes: Sequence[Dispute],
    unreviewed: Sequence[BeliefChange],
    runs: Sequence[Run],
) -> Iterator[Concern]:
    if disputes:
        likeliest = sorted(disputes, key=lambda each: -each.confidence)
        yield _first_of(
            counted(len(disputes), "open dispute"),
            [*map(_dispute, likeliest)],
            ("Go through all of them", "review --action dispute"),
        )
    if unreviewed:
        least_sure = sorted(unreviewed, key=lambda each: each.confidence or 0)
        yield _first_of(
            f"{counted(len(unreviewed), 'retirement')} by the judge that no one has reviewed",
            [*map(_retirement, least_sure)],
            ("Go through them, the least sure first", "review --action retire"),
        )
    if health.policy.paused:
        yield Concern("Upkeep is paused", (), commands=[("Start it again", "policy --resume")])
    if health.resting_until:
        undone = [Case(reason=each.summary) for each in runs if each.status == "undone"]
        title = f"Upkeep had a setback, and holds back until {local_time(health.resting_until)}"
        yield Concern(title, undone[:1], commands=[("See its runs", "runs")])
    if health.leaving:
        leaving = [
            Case(
                [("Leaving", each.text)],
                f"It leaves on {local_time(each.leaves_at or health.at)}, unless it helps first.",
                [("Keep it", f"update {each.id} --pinned")],
            )
            for each in health.leaving
        ]
        yield _first_of("Memories are about to leave recall", leaving, ("See them", "assess"))
    yield from _high_signals(health, skip="open_disputes" if disputes else "")


def _first_of(title: str, cases: Sequence[Case], for_all: tuple[str, str]) -> Concern:
    return Concern(title, cases[:MOST_NAMED], len(cases[MOST_NAMED:]), [for_all])


def _dispute(dispute: Dispute) -> Case:
    older, newer = dispute.older, dispute.newer
    return Case(
        [*_subject(older.subject), ("Older", older.text), ("Newer", newer.text)],
        f"{dispute.reason} Confidence {dispute.confidence:.2f}.",
        [
            ("The newer is true", f"resolve {newer.id} {older.id}"),
            ("The older is true", f"resolve {older.id} {newer.id}"),
            ("Both are true", f"keep-both {older.id} {newer.id}"),
        ],
    )


def _retirement(change: BeliefChange) -> Case:
    return Case(
        [*_subject(change.subject), ("Retired", change.text), ("In favour of", change.other_text)],
        f"{change.reason.removesuffix('.')}. Confidence {change.confidence or 0:.2f}.",
        [
            ("That was right", f"review {change.id} right"),
            ("Both are true", f"keep-both {change.memory_id} {change.other_id}"),
        ],
    )


def _subject(subject: str) -> list[tuple[str, str]]:
    return [("About", subject)] if subject else []


def _high_signals(health: Assessment, skip: str) -> Iterator[Concern]:
    planned = {step.signal for step in health.plan}
    high = [each for each in health.signals if each.pressure >= 1 and each.name != skip]
    if backlogs := [Case(reason=each.summary) for each in high if each.name in planned]:
        yield Concern("Upkeep has work waiting", backlogs, commands=[("Do it now", "maintain")])
    for signal in high:
        if signal.name not in planned:
            yield Concern(
                f"The signal “{signal.name.replace('_', ' ')}” has reached its threshold",
                [Case(reason=signal.summary)],
                commands=[_REMEDIES.get(signal.name, ("See what upkeep will do", "assess"))],
            )
