"""Trains a low-rank adapter (LoRA) on a published model."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import torch
from peft import LoraConfig, inject_adapter_in_model
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .labelled import Pair
from .network import Network

RANK = 16
BATCH = 16
SURE = 0.95
# The bottom layers stay as they are, which spares the backward pass a quarter of its work.
ADAPTED = r"layers\.([3-9]|1[01])\..*(_proj|dense)"
# Marks a token's tag as unknown.
UNTAGGED = -1.0


@dataclass(frozen=True, slots=True)
class Example:
    tokens: list[int]
    # For each token, the wanted value of each of its outputs.
    tags: list[list[float]]
    # Which of the labels of the whole text count as right.
    allowed: Sequence[bool] = (True,)
    pair: Pair | None = None


# From the text's logits, its allowed labels, the tokens' logits and their tags.
Loss = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]


def adapt(
    network: Network,
    epochs: Sequence[Sequence[Example]],
    loss_of: Loss,
    *,
    rate: float,
    random: Random,
    start: Path | None,
    out: Path,
) -> list[Example]:
    """Gives the examples whose label the network doubted when it met them."""
    doubted: list[Example] = []
    batches = [batch for examples in epochs for batch in _batches(examples, random)]
    trained = _prepare(network, start)
    optimizer = torch.optim.AdamW(trained.values(), lr=rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 30, 1 - step / len(batches))
    )
    started, recent = time.monotonic(), 0.0
    for step, batch in enumerate(batches, 1):
        tokens = pad_sequence([torch.tensor(each.tokens) for each in batch], True)
        tags = pad_sequence([torch.tensor(each.tags) for each in batch], True, UNTAGGED)
        with torch.autocast("cpu", torch.bfloat16):
            logits, token_logits = network(tokens)
        allowed = torch.tensor([each.allowed for each in batch])
        loss = loss_of(logits, allowed, token_logits, tags)
        right = (logits.softmax(1) * allowed).sum(1).tolist()
        doubted += (each for each, odds in zip(batch, right, strict=True) if odds < SURE)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(trained.values(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        recent += loss.item()
        if step % 100 == 0:
            elapsed = time.monotonic() - started
            print(f"step {step}/{len(batches)}  loss {recent / 100:.3f}  {elapsed:.0f} s")
            recent = 0.0
    save_file({name: each.half() for name, each in trained.items()}, out)
    out.chmod(0o644)
    return doubted


def tag_loss(logits: Tensor, tags: Tensor) -> Tensor:
    """For outputs that each say yes or no."""
    known = tags != UNTAGGED
    losses = torch.nn.functional.binary_cross_entropy_with_logits(
        logits[known], tags[known], reduction="sum"
    )
    return losses / known.sum().clamp(min=1)


def _prepare(network: Network, start: Path | None) -> dict[str, torch.nn.Parameter]:
    # With alpha equal to the rank, merging is weight + B @ A with no scale to remember.
    config = LoraConfig(r=RANK, lora_alpha=RANK, target_modules=ADAPTED)
    inject_adapter_in_model(config, network.eval())
    network.classifier.requires_grad_(True)
    network.tagger.requires_grad_(True)
    trained = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            trained[name.replace(".default", "")] = parameter
        else:
            parameter.data = parameter.data.bfloat16()
    for name, weights in (load_file(start) if start else {}).items():
        trained[name].data.copy_(weights)
    return trained


def _batches(examples: Sequence[Example], random: Random) -> list[list[Example]]:
    """Batches of like length, in random order, so that little work goes on padding."""
    ordered = sorted(examples, key=lambda each: len(each.tokens) * random.uniform(0.95, 1.05))
    batches = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    random.shuffle(batches)
    return batches
