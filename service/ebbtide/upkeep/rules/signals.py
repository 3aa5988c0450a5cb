"""A namespace's health as signals on one scale, where 1 means that a threshold is reached."""

from collections.abc import Mapping
from datetime import timedelta

from ebbtide.core.job import Job
from ebbtide.upkeep.rules import bars, tuning
from ebbtide_graph.records import RecallQuality
from ebbtide_graph.upkeep.measurements import Sample
from ebbtide_graph.upkeep.runs import Signal

IDLE_AFTER = timedelta(days=30)
# Over a memory's last three ratings.
TRUST_DROP = 0.1

MOST_REPEATED = 0.2
MOST_DISPUTED = 0.1
MOST_UNUSED = 0.9
MOST_LOSING_TRUST = 0.05
LEAST_HELPFUL = 0.5
HIGHEST_PRESSURE = 10.0


def of_backlogs(backlogs: Mapping[Job, int], active: int) -> list[Signal]:
    return [
        Signal(
            name=job.signal,
            measured=backlog,
            threshold=job.threshold(active),
            pressure=backlog / job.threshold(active),
            summary=f"{job.backlog_of.capitalize()}: {backlog:,}.",
        )
        for job, backlog in backlogs.items()
    ]


def of_quality(found: RecallQuality) -> list[Signal]:
    repeated = _share(found.repeated_hits, found.hits)
    return [
        _at_most("redundancy", repeated, MOST_REPEATED, "of recent hits repeat a better hit"),
        _at_most(
            "noise",
            tuning.noise(found),
            tuning.NOISE_TARGET,
            "of recent hits are repeats, unhelpful, or trivia in the way",
        ),
        _at_most(
            "regret",
            tuning.regret(found),
            tuning.REGRET_TARGET,
            "of recent recalls wanted a memory that upkeep had hidden, or was about to",
        ),
    ]


def of_sample(sample: Sample) -> list[Signal]:
    helped = _share(sample.helpful_recalls, sample.rated_recalls)
    return [
        _at_most(
            "open_disputes",
            _share(sample.disputed, sample.memories),
            MOST_DISPUTED,
            "of active memories are in an open dispute",
        ),
        _at_most(
            "unused",
            _share(sample.unused, sample.memories),
            MOST_UNUSED,
            f"of active memories have gone {IDLE_AFTER.days} days unused",
        ),
        _at_most(
            "falling_trust",
            _share(sample.losing_trust, sample.memories),
            MOST_LOSING_TRUST,
            "of active memories are losing trust",
        ),
        _at_least(
            "helpfulness",
            helped,
            LEAST_HELPFUL,
            f"{helped or 0:.0%} of the last {sample.rated_recalls} rated recalls helped.",
        ),
    ]


def of_mistakes(record: bars.Record) -> Signal:
    name, count = f"undone_{record.bar.decisions}", len(record.trials)
    if not count:
        return _unmeasured(name, bars.MOST_WRONG)
    return Signal(
        name=name,
        measured=len(record.mistakes) / count,
        threshold=record.most_mistakes / count,
        pressure=len(record.mistakes) / record.most_mistakes,
        summary=record.summary,
    )


def of_trust_gap(gap: float | None, narrowest: float) -> Signal:
    summary = f"Trusted memories stand {gap or 0:+.2f} from doubtful ones in priority."
    return _at_least("trust_gap", gap, narrowest, summary)


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _at_most(name: str, share: float | None, threshold: float, words: str) -> Signal:
    if share is None:
        return _unmeasured(name, threshold)
    return Signal(
        name=name,
        measured=share,
        threshold=threshold,
        pressure=share / threshold,
        summary=f"{share:.0%} {words}.",
    )


def _at_least(name: str, value: float | None, threshold: float, summary: str) -> Signal:
    if value is None:
        return _unmeasured(name, threshold)
    pressure = threshold / max(value, threshold / HIGHEST_PRESSURE)
    return Signal(
        name=name, measured=value, threshold=threshold, pressure=pressure, summary=summary
    )


def _unmeasured(name: str, threshold: float) -> Signal:
    summary = "Nothing to measure it by yet."
    return Signal(name=name, measured=None, threshold=threshold, pressure=0.0, summary=summary)
