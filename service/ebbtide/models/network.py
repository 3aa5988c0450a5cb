"""Runs a built model on ONNX Runtime."""

from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from tokenizers import Encoding, Tokenizer

from ebbtide_graph.records import Vector

NETWORK_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
_ONLY_FATAL_ERRORS = 4


class Network:
    """Blocking, and safe to share between threads."""

    def __init__(self, folder: Path, cut_at: int | None) -> None:
        options = onnxruntime.SessionOptions()
        # On texts this short a second thread gains nothing, and Neo4j needs the core.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _ONLY_FATAL_ERRORS
        self._session = onnxruntime.InferenceSession(
            folder / NETWORK_FILE, options, providers=["CPUExecutionProvider"], enable_fallback=0
        )
        self._inputs: list[str] = [each.name for each in self._session.get_inputs()]
        self.tokenizer = _tokenizer((folder / TOKENIZER_FILE).read_bytes(), cut_at)

    def read(self, text: str, pair: str | None = None) -> list[Vector]:
        """The outputs for a text or a pair of texts."""
        return self.run(self.tokenizer.encode(text, pair))

    def run(self, encoding: Encoding) -> list[Vector]:
        """One input at a time, so that no result depends on what else was asked."""
        given = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        feed = {name: np.array([given[name]], dtype=np.int64) for name in self._inputs}
        outputs: list[Vector] = self._session.run(None, feed)
        return outputs


def softmax(logits: Vector) -> Vector:
    """Turns each row of outputs into probabilities."""
    weights: Vector = np.exp(logits - logits.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


@cache
def _tokenizer(definition: bytes, cut_at: int | None) -> Tokenizer:
    """Shared between networks, since DeBERTa's is as large as a small network."""
    tokenizer: Tokenizer = Tokenizer.from_buffer(definition)
    tokenizer.no_padding()
    if cut_at:
        tokenizer.enable_truncation(cut_at)
    else:
        tokenizer.no_truncation()
    return tokenizer
