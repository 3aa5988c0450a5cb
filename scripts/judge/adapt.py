"""Trains a LoRA adapter on the base model, and saves it as the judge's weights."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import torch
from peft import LoraConfig, inject_adapter_in_model
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence

from .augment import DIFFERENT, epoch_of
from .labelled import Pair
from .network import WINDOW, Label, PairNetwork, pair_tokenizer

RANK = 16
BATCH = 16
RATE = 8e-4
SMOOTHING = 0.02
# The bottom layers stay as they are, which spares the backward pass a quarter of its work.
ADAPTED = r"layers\.([3-9]|1[01])\..*(_proj|dense)"

Example = tuple[list[int], list[bool]]


def adapt(pairs: Sequence[Pair], epochs: int, seed: int, adapter: Path) -> None:
    random = Random(seed)
    torch.manual_seed(seed)
    tokenizer = pair_tokenizer()
    batches = [
        batch
        for _ in range(epochs)
        for batch in _batches(epoch_of(pairs, random), tokenizer, random)
    ]
    network = PairNetwork().eval()
    # With alpha equal to the rank, merging is weight + B @ A with no scale to remember.
    inject_adapter_in_model(LoraConfig(r=RANK, lora_alpha=RANK, target_modules=ADAPTED), network)
    network.classifier.requires_grad_(True)
    trained = {name: p for name, p in network.named_parameters() if p.requires_grad}
    for parameter in network.parameters():
        if not parameter.requires_grad:
            parameter.data = parameter.data.bfloat16()
    optimizer = torch.optim.AdamW(trained.values(), lr=RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 30, 1 - step / len(batches))
    )
    started, recent = time.monotonic(), 0.0
    for step, batch in enumerate(batches, 1):
        loss = _loss(network, batch)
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
    save_file({name.replace(".default", ""): p.half() for name, p in trained.items()}, adapter)


def _loss(network: PairNetwork, batch: Sequence[Example]) -> torch.Tensor:
    tokens = pad_sequence([torch.tensor(ids) for ids, _ in batch], batch_first=True)
    allowed = torch.tensor([labels for _, labels in batch])
    with torch.autocast("cpu", torch.bfloat16):
        logits = network(tokens, tokens == 0)
    likelihoods = logits.float().log_softmax(1)
    right = likelihoods.masked_fill(~allowed, -1e4).logsumexp(1)
    loss: torch.Tensor = -((1 - SMOOTHING) * right.mean() + SMOOTHING * likelihoods.mean())
    return loss


def _batches(
    pairs: Sequence[Pair], tokenizer: Tokenizer, random: Random
) -> Iterator[list[Example]]:
    """Batches of like length, in random order, so that little work goes on padding."""
    examples = [
        (tokenizer.encode(pair.earlier, pair.later).ids, _allowed(pair.label)) for pair in pairs
    ]
    examples = [example for example in examples if len(example[0]) <= WINDOW]
    examples.sort(key=lambda example: len(example[0]) * random.uniform(0.95, 1.05))
    starts = list(range(0, len(examples), BATCH))
    random.shuffle(starts)
    return (examples[start : start + BATCH] for start in starts)


def _allowed(name: str) -> list[bool]:
    if name == DIFFERENT:
        return [label is not Label.SAME for label in Label]
    return [label is Label[name.upper()] for label in Label]
