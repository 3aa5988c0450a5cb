"""Runs a built model on ONNX Runtime."""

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

    def __init__(self, folder: Path, window: int) -> None:
        options = onnxruntime.SessionOptions()
        # On texts this short a second thread gains nothing, and Neo4j needs the core.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _ONLY_FATAL_ERRORS
        self._session = onnxruntime.InferenceSession(
            folder / NETWORK_FILE, options, providers=["CPUExecutionProvider"], enable_fallback=0
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(window)

    def read(self, *texts: str) -> list[Vector]:
        """The outputs for a text or a pair of texts, cut to the window."""
        return self.run(self.tokenizer.encode(*texts))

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
