"""What training, export and inference must agree on."""

from enum import IntEnum
from pathlib import Path

BASE_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
ADAPTER = Path(__file__).with_name("adapter.safetensors")
MODEL_FILE = "judge.onnx"
TOKENIZER_FILE = "tokenizer.json"
# Tokens in a pair, markers included.
WINDOW = 128


class Label(IntEnum):
    SAME = 0
    SUPERSEDES = 1
    COMPATIBLE = 2
    # The later note replaces one of the earlier note's facts and leaves another standing.
    PARTIAL = 3
