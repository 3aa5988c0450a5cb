"""The network of the reader, the judges and the answerer in PyTorch, for training."""

import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification

from ebbtide.models.catalogue import Model
from ebbtide.settings import Settings

DOWNLOADS = Settings().cache / "models"
# The published class from which each of the judge's labels starts.
_NLI_START = ("entailment", "contradiction", "neutral", "contradiction")


class Network(nn.Module):
    """DeBERTa-v3's own layers, with a head for the whole text and one for each token.

    The stock forward pass scores every token against all 512 positions, which on a short text
    is most of its work. Within the window positions are not bucketed, so a slice is exact.
    """

    def __init__(self, model: Model, tags: int) -> None:
        super().__init__()
        stock = AutoModelForSequenceClassification.from_pretrained(
            model.repository, revision=model.revision, cache_dir=DOWNLOADS, dtype=torch.float32
        )
        encoder = stock.deberta.encoder
        self.window = model.window
        self.heads: int = stock.config.num_attention_heads
        self.words = stock.deberta.embeddings.word_embeddings
        self.word_norm = stock.deberta.embeddings.LayerNorm
        self.layers = encoder.layer[: model.layers]
        self.pooler = stock.pooler.dense
        self.classifier = nn.Linear(self.pooler.out_features, len(_NLI_START))
        self.tagger = nn.Linear(self.pooler.in_features, tags)
        inherited = [stock.config.label2id[name] for name in _NLI_START]
        with torch.no_grad():
            self.classifier.weight.copy_(stock.classifier.weight[inherited])
            self.classifier.bias.copy_(stock.classifier.bias[inherited])
            centre = stock.config.position_buckets
            positions = encoder.get_rel_embedding()[centre - self.window : centre + self.window]
            # Projected once by the stock weights: the adapter changes only how words are read.
            attentions = [layer.attention.self for layer in self.layers]
            self.position_keys = [self._by_head(a.key_proj(positions)[None]) for a in attentions]
            self.position_queries = [
                self._by_head(a.query_proj(positions)[None]) for a in attentions
            ]

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for each text, and for each of its tokens. Token 0 is padding."""
        length = tokens.shape[1]
        steps = torch.arange(length)
        offsets = (steps[:, None] - steps[None, :] + length).expand(
            tokens.shape[0], self.heads, length, length
        )
        near = slice(self.window - length, self.window + length)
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
            scores = scores.masked_fill((tokens == 0)[:, None, None, :], -1e4)
            context = (scores.softmax(3) @ value).transpose(1, 2).flatten(2)
            attended = layer.attention.output(context, hidden)
            hidden = layer.output(layer.intermediate(attended), attended)
        pooled = nn.functional.gelu(self.pooler(hidden[:, 0]))
        return self.classifier(pooled).float(), self.tagger(hidden).float()

    def _by_head(self, states: Tensor) -> Tensor:
        return states.reshape(states.shape[0], states.shape[1], self.heads, -1).transpose(1, 2)


def tokenizer_of(model: Model) -> Tokenizer:
    """Never truncates, so that an overlong text is noticed."""
    tokenizer: Tokenizer = Tokenizer.from_file(
        hf_hub_download(
            model.repository, "tokenizer.json", revision=model.revision, cache_dir=DOWNLOADS
        )
    )
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
