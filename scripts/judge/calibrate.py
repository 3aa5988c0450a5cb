"""Scales a judge's output so that its confidence matches how often it is right, and ships it.

From the repository root: python -m scripts.judge.calibrate WORK/judge.safetensors [--ship]
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from ebbtide.models.building.graph import Array
from ebbtide.models.catalogue import JUDGE, STRONG_JUDGE, WEIGHTS, Model
from ebbtide.models.judge.verdicts import LABELS
from ebbtide.models.loading import build
from ebbtide.models.network import Network
from ebbtide.settings import Settings

from . import conversations, mining
from .labelled import DEV, Pair, read_pairs
from .streams import read_streams

CANDIDATES = 3
BANDS = ((0.2, 0.5), (0.5, 0.8), (0.8, 0.95), (0.95, 1))
CONFLICTS = [LABELS.index("supersedes"), LABELS.index("partial")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adapter", type=Path, help="its name begins with 'strong' or 'judge'")
    parser.add_argument("--ship", action="store_true", help="replaces the package's weights")
    options = parser.parse_args()
    model = STRONG_JUDGE if options.adapter.name.startswith("strong") else JUDGE
    embed = mining.embedder()
    streams = read_streams("tuning")
    streams = [conversations.as_beliefs(x, embed) if x[0].thread else x for x in streams]
    mined = [pair for each in streams for pair in mining.mined(each, embed, CANDIDATES)]
    pairs = [*mined, *read_pairs([DEV])]
    logits = _logits(replace(model, role="candidate", adapter=options.adapter), pairs)
    labels = np.array([LABELS.index(each.label) for each in pairs])
    scale, shifts = _fitted(logits, labels)
    conflict = softmax(logits * scale + shifts, axis=1)[:, CONFLICTS].sum(axis=1)
    _report(conflict, np.isin(labels, CONFLICTS), len(mined))
    if options.ship:
        weights = load_file(options.adapter)
        weights["classifier.weight"] *= scale
        weights["classifier.bias"] *= scale
        weights["classifier.bias"] += shifts
        save_file(weights, WEIGHTS / f"{model.role}.safetensors")


def _logits(model: Model, pairs: Sequence[Pair]) -> Array:
    network = Network(build(model, Settings().cache), model.window)
    return np.array([network.read(each.earlier, each.later)[0][0] for each in pairs], dtype=float)


def _fitted(logits: Array, labels: Array) -> tuple[float, Array]:
    """One scale, and shifts that undo training's excess of changes and repeats."""

    def shifts(values: Array) -> Array:
        return np.array([{"same": values[1], "compatible": values[2]}.get(x, 0.0) for x in LABELS])

    def loss(values: Array) -> float:
        likelihoods = log_softmax(logits * values[0] + shifts(values), axis=1)
        return -float(likelihoods[np.arange(len(labels)), labels].mean())

    best = minimize(loss, np.array([1.0, 0.0, 0.0])).x
    return float(best[0]), shifts(best)


def _report(conflict: Array, is_change: Array, mined: int) -> None:
    changes, others = (conflict[:mined][is_change[:mined] == each] for each in (True, False))
    print(f"{len(changes)} changes and {len(others)} other pairs from the tuning streams")
    for wrong in (1, 3, 10):
        print(f"  caught while flagging {wrong}: {(changes > np.sort(others)[-wrong - 1]).sum()}")
    for low, high in BANDS:
        band = (low < conflict) & (conflict <= high)
        print(
            f"odds of a conflict from {low} to {high}: {band.sum()} of {len(band)} pairs, "
            f"mean {conflict[band].mean():.0%}, true {is_change[band].mean():.0%}"
        )


if __name__ == "__main__":
    main()
