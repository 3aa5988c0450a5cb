"""Scales the judge's output so that its confidence matches how often it is right."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from scipy.optimize import minimize_scalar

from .labelled import Pair
from .network import Label, merged_network, pair_tokenizer


def calibrate(adapter: Path, pairs: Sequence[Pair]) -> None:
    """Fits one temperature on pairs that were not trained on, and folds it into the classifier."""
    network, tokenizer = merged_network(adapter), pair_tokenizer()
    logits = torch.cat(
        [network(torch.tensor([tokenizer.encode(p.earlier, p.later).ids])) for p in pairs]
    )
    labels = torch.tensor([Label[pair.label.upper()] for pair in pairs])

    def loss(temperature: float) -> float:
        return torch.nn.functional.cross_entropy(logits / temperature, labels).item()

    temperature = float(minimize_scalar(loss, bounds=(0.5, 3), method="bounded").x)
    weights = load_file(adapter)
    for name in ("classifier.weight", "classifier.bias"):
        weights[name] = weights[name] / temperature
    save_file(weights, adapter)
    adapter.chmod(0o644)

    confidence, chosen = (logits / temperature).softmax(1).max(1)
    right = (chosen == labels).float()
    print(f"temperature {temperature:.2f}; right on {right.mean():.1%} of {len(pairs)} pairs")
    for low, high in ((0, 0.7), (0.7, 0.9), (0.9, 0.97), (0.97, 1)):
        band = (confidence > low) & (confidence <= high)
        print(
            f"confidence {low:.2f} to {high:.2f}: {band.sum()} pairs, "
            f"mean {confidence[band].mean():.1%}, right {right[band].mean():.1%}"
        )
