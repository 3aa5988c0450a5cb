"""The judge's network in PyTorch, for training."""

from enum import IntEnum
from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification

from ebbtide.models.catalogue import JUDGE

WINDOW = JUDGE.window


class Label(IntEnum):
    SAME = 0
    SUPERSEDES = 1
    COMPATIBLE = 2
    # The later note replaces one of the earlier note's facts and leaves another standing.
    PARTIAL = 3


class PairNetwork(nn.Module):
    """DeBERTa-v3's own layers, run over only the relative positions that a short pair has.

    The stock forward pass scores every token against all 512 positions, which on a short pair
    is most of its work. Up to WINDOW tokens positions are not bucketed, so a slice is exact.
    """

    def __init__(self) -> None:
        super().__init__()
        stock = AutoModelForSequenceClassification.from_pretrained(
            JUDGE.repository, revision=JUDGE.revision, dtype=torch.float32
        )
        encoder = stock.deberta.encoder
        self.heads: int = stock.config.num_attention_heads
        self.words = stock.deberta.embeddings.word_embeddings
        self.word_norm = stock.deberta.embeddings.LayerNorm
        self.layers = encoder.layer
        self.pooler = stock.pooler.dense
        self.classifier = nn.Linear(self.pooler.out_features, len(Label))
        inherited = [stock.config.label2id[name] for name in _NLI_START]
        with torch.no_grad():
            self.classifier.weight.copy_(stock.classifier.weight[inherited])
            self.classifier.bias.copy_(stock.classifier.bias[inherited])
            centre = stock.config.position_buckets
            positions = encoder.get_rel_embedding()[centre - WINDOW : centre + WINDOW]
            # Projected once by the stock weights: the adapter changes only how words are read.
            attentions = [layer.attention.self for layer in self.layers]
            self.position_keys = [self._by_head(a.key_proj(positions)[None]) for a in attentions]
            self.position_queries = [
                self._by_head(a.query_proj(positions)[None]) for a in attentions
            ]

    def forward(self, tokens: Tensor, padding: Tensor | None = None) -> Tensor:
        length = tokens.shape[1]
        steps = torch.arange(length)
        offsets = (steps[:, None] - steps[None, :] + length).expand(
            tokens.shape[0], self.heads, length, length
        )
        near = slice(WINDOW - length, WINDOW + length)
        hidden = self.word_norm(self.words(tokens))
        for depth, layer in enumerate(self.layers):
            attention = layer.attention.self
            query = self._by_head(attention.query_proj(hidden))
            key = self._by_head(attention.key_proj(hidden))
            value = self._by_head(attention.value_proj(hidden))
            to_position = query @ self.position_keys[depth][:, :, near].transpose(2, 3)
            from_position = key @ self.position_queries[depth][:, :, near].transpose(2, 3)
            scores = (
                query @ key.transpose(2, 3)
                + to_position.gather(3, offsets)
                + from_position.gather(3, offsets.transpose(2, 3)).transpose(2, 3)
            ) * (3 * attention.attention_head_size) ** -0.5
            if padding is not None:
                scores = scores.masked_fill(padding[:, None, None, :], -1e4)
            context = (scores.softmax(3) @ value).transpose(1, 2).flatten(2)
            if layer is self.layers[-1]:  # Only the first token is classified.
                context, hidden = context[:, :1], hidden[:, :1]
            attended = layer.attention.output(context, hidden)
            hidden = layer.output(layer.intermediate(attended), attended)
        logits: Tensor = self.classifier(nn.functional.gelu(self.pooler(hidden[:, 0])))
        return logits

    def _by_head(self, states: Tensor) -> Tensor:
        return states.reshape(states.shape[0], states.shape[1], self.heads, -1).transpose(1, 2)


# The NLI class that each label's output starts from, in the order of Label.
_NLI_START = ("entailment", "contradiction", "neutral", "contradiction")


def merged_network(adapter: Path) -> PairNetwork:
    network = PairNetwork().eval().requires_grad_(False)
    weights = {name: tensor.float() for name, tensor in load_file(adapter).items()}
    for name, tensor in weights.items():
        if ".lora_A" in name:
            change = weights[name.replace(".lora_A", ".lora_B")] @ tensor
            network.get_parameter(name.replace(".lora_A", "")).add_(change)
        elif ".lora_B" not in name:
            network.get_parameter(name).copy_(tensor)
    return network


def pair_tokenizer() -> Tokenizer:
    """Never truncates, so that an overlong pair is noticed."""
    tokenizer: Tokenizer = Tokenizer.from_pretrained(JUDGE.repository, JUDGE.revision)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
