"""Runs a BERT-style network on ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from tokenizers import Tokenizer

from ebbtide_graph.records import Vector


class OnnxBert:
    def __init__(self, network: Path, tokenizer: Path, most_tokens: int) -> None:
        options = onnxruntime.SessionOptions()
        # On texts this short a second thread gains nothing, and Neo4j needs the core.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            network, options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(most_tokens)

    def run(self, text: str, pair: str | None = None) -> Vector:
        """One input at a time: int8 scales are set per run, so batch-mates would sway a result."""
        encoding = self._tokenizer.encode(text, pair)
        inputs = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        feed = {name: np.array([values], dtype=np.int64) for name, values in inputs.items()}
        output: Vector = self._session.run(None, feed)[0][0]
        return output
