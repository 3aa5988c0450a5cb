"""Cognitive Substrate's experiments 13, 16 and 19, beside their published values.

From the repository root: python -m scripts.benchmarks.experiments [--plot FILE]

Experiments 13 and 16 run on a REPLICA of that system's decay rule, which Ebbtide does not use. The
same memories then idle in the real service. Experiment 19 runs through the real service.
"""

import argparse
from collections import Counter
from datetime import timedelta
from pathlib import Path
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure

from ebbtide import Client
from ebbtide.retention.rules.scoring import retention

from .forgetting_service import Bench, bench

# The recorded starting state: four trusted memories, three middling and two contradictory.
IMPORTANCE = np.array([0.85, 0.80, 0.75, 0.70, 0.60, 0.65, 0.55, 0.30, 0.15])
PRIORITY = np.array(
    [0.805532, 0.782452, 0.726574, 0.675725, 0.584801, 0.610420, 0.566958, 0.263573, 0.212846]
)
DECAY = np.array(
    [0.524557, 0.523222, 0.543100, 0.563407, 0.595413, 0.573567, 0.603328, 0.818466, 0.838700]
)
TRUSTED, CONTRADICTORY = slice(0, 4), slice(7, 9)
EPOCHS = 1000
PUBLISHED_MEANS = {0: (0.748, 0.238), 50: (0.232, 0.155), 100: (0.072, 0.100)}
# By the number of epochs between boosts. They come from another random starting state.
PUBLISHED_GAPS = {None: -0.024, 10: -0.015, 5: 0.012}

# For each window of an incident: its contradiction, and how many memories have each importance.
WINDOWS = {
    "normal": (0.05, {0.12: 26, 0.45: 14}),
    "degraded": (0.20, {0.68: 60}),
    "outage": (0.35, {0.92: 50}),
    "recovery": (0.10, {0.12: 35, 0.45: 15}),
}
PUBLISHED_STATES = {
    ("normal", 0): "26 suppressed, 14 active",
    ("degraded", 0): "60 active",
    ("outage", 0): "50 active, mean retention 0.5835",
    ("recovery", 0): "35 suppressed, 15 active",
    ("normal", 60): "26 archived, 14 suppressed, mean retention 0.212",
}
EDGE_STRENGTHS = (0.05, 0.10, 0.15, 0.40, 0.80)

Means = dict[int, tuple[float, float]]
States = dict[tuple[str, int], Counter[str]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    replicas = {every: replica(every) for every in (None, 10, 5, 3)}
    print("Experiment 13, replica: mean priority, trusted / contradictory")
    for epoch, published in PUBLISHED_MEANS.items():
        print(f"  epoch {epoch}: {_pair(replicas[None][epoch])} (published {_pair(published)})")
    print("Experiment 16, replica: the gap at epoch 100")
    for every, means in replicas.items():
        gaps = [trusted - contradictory for trusted, contradictory in means.values()]
        inverts = next((f"at epoch {at}" for at, gap in enumerate(gaps) if gap < 0), "never")
        print(
            f"  {_boosting(every)}: {gaps[100]:+.4f} "
            f"(published {PUBLISHED_GAPS.get(every, 'none')}), inverts {inverts}"
        )
    with bench(upkeep=False) as running:
        print("Experiment 19, through the service")
        states = forgetting_by_severity(running)
        print("The same nine memories in the service: priority x retrievability, an epoch a day")
        ours = idle_in_the_service(running)
    for epoch in (0, 50, 100, EPOCHS):
        print(f"  epoch {epoch}: {_pair(ours[epoch])}")
    if options.plot:
        plot(replicas, ours, states, options.plot)


def replica(boost_every: int | None) -> Means:
    priority, means = PRIORITY, {}
    for epoch in range(EPOCHS + 1):
        means[epoch] = float(priority[TRUSTED].mean()), float(priority[CONTRADICTORY].mean())
        priority = priority * (1 - (1 - DECAY) / 20)
        if boost_every and (epoch + 1) % boost_every == 0:
            priority = np.minimum(1, priority + (priority > 0.45) * 0.04 * IMPORTANCE)
    return means


def idle_in_the_service(running: Bench) -> Means:
    with running.connect("idle") as client:
        ids = [
            _remember(client, f"m{at}", importance, DECAY[at] if at >= CONTRADICTORY.start else 0)
            for at, importance in enumerate(IMPORTANCE.tolist())
        ]
        means = {}
        for epoch in range(0, EPOCHS + 1, 25):
            weights = [each.priority * each.retrievability for each in map(client.get, ids)]
            means[epoch] = fmean(weights[TRUSTED]), fmean(weights[CONTRADICTORY])
            running.idle(timedelta(days=25), steps=1)
    return means


def forgetting_by_severity(running: Bench) -> States:
    states: States = {}
    store = running.service.context.store
    with running.connect("incident") as client:
        client.update_policy(prune_threshold=0.20, suppress_threshold=0.35, self_tuning=False)
        ids = {
            window: [
                _remember(client, f"{window}-{importance}-{number}", importance, contradiction)
                for importance, count in counts.items()
                for number in range(count)
            ]
            for window, (contradiction, counts) in WINDOWS.items()
        }
        hub, *spokes = ids["outage"]
        for other, strength in zip(spokes, EDGE_STRENGTHS, strict=False):
            client.link(hub, other, strength=strength)
        began, pruned = running.clock(), 0
        for day in (0, 60):
            running.clock.set(began + timedelta(days=day))
            pruned += client.maintain().tally.get("edges pruned", 0)
            for window, own in ids.items():
                views = running.service.run(store.views(client.namespace, own))
                memories = [each.memory for each in views.values()]
                states[window, day] = Counter(each.state.value for each in memories)
                mean = fmean(retention(x, x.contradiction, running.clock()) for x in memories)
                found = ", ".join(f"{n} {state}" for state, n in states[window, day].most_common())
                published = PUBLISHED_STATES.get((window, day), "none")
                print(f"  day {day}, {window}: {found}, mean {mean:.4f} (published {published})")
    print(f"  edges that stay: {len(EDGE_STRENGTHS) - pruned} of 5 (published 3)")
    return states


def plot(replicas: dict[int | None, Means], ours: Means, states: States, path: Path) -> None:
    figure = Figure(figsize=(13, 3.8), layout="constrained")
    inversion, boosts, severity = figure.subplots(1, 3)
    for side, (name, colour) in enumerate((("trusted", "C0"), ("contradictory", "C3"))):
        for means, style, where in ((replicas[None], "-", "replica"), (ours, "--", "Ebbtide")):
            shown = {epoch: pair[side] for epoch, pair in means.items() if epoch <= 200}
            inversion.plot(shown.keys(), shown.values(), colour + style, label=f"{name}, {where}")
        published = [pair[side] for pair in PUBLISHED_MEANS.values()]
        inversion.plot(list(PUBLISHED_MEANS), published, f"{colour}o")
    inversion.set(title="13: inversion (dots are published)", xlabel="Epoch", ylabel="Mean weight")
    for number, (every, means) in enumerate(replicas.items()):
        gaps = [trusted - contradictory for trusted, contradictory in means.values()]
        boosts.plot(gaps[:201], f"C{number}", label=f"replica, {_boosting(every)}")
        if every in PUBLISHED_GAPS:
            boosts.plot(100, PUBLISHED_GAPS[every], f"C{number}o")
    boosts.axhline(0, color="grey", linewidth=0.5)
    boosts.set(title="16: re-consolidation", xlabel="Epoch", ylabel="Trusted less contradictory")
    labels, bottom = [f"{window}\nday {day}" for window, day in states], np.zeros(len(states))
    for state in ("active", "suppressed", "archived"):
        counts = [each[state] for each in states.values()]
        severity.bar(labels, counts, bottom=bottom, label=state)
        bottom += counts
    severity.set(
        title="19: forgetting by severity, in the service", ylabel="Memories", ylim=(0, 82)
    )
    severity.tick_params(axis="x", labelsize=7)
    for axes in (inversion, boosts, severity):
        axes.legend(frameon=False, fontsize=8)
    figure.savefig(path, dpi=90)


def _remember(client: Client, subject: str, importance: float, contradiction: float) -> str:
    """Each has a subject of its own, so that nothing is merged or compressed."""
    return client.remember(
        "A reading was taken.", subject=subject, importance=importance, contradiction=contradiction
    ).memory.id


def _boosting(every: int | None) -> str:
    return f"a boost every {every}" if every else "no boost"


def _pair(means: tuple[float, float]) -> str:
    return f"{means[0]:.3f} / {means[1]:.3f}"


if __name__ == "__main__":
    main()
