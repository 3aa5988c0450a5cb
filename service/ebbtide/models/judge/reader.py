"""Runs the exported network, building it first if the cache lacks it."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from filelock import FileLock
from tokenizers import Tokenizer

from ebbtide.models.judge.spec import ADAPTER, BASE_MODEL, MODEL_FILE, TOKENIZER_FILE, WINDOW

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime  # type: ignore[import-untyped]

# Raise this when the same weights would export differently.
_EXPORT_FORMAT = 1


class Odds(NamedTuple):
    """Calibrated probabilities, in the order of Label."""

    same: float
    supersedes: float
    compatible: float
    partial: float

    @property
    def conflict(self) -> float:
        return self.supersedes + self.partial

    def without(self, label: str) -> "Odds":
        """The odds once one label is known to be impossible."""
        rest = self._replace(**{label: 0.0})
        return Odds(*(each / sum(rest) for each in rest))


class PairReader:
    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            folder / MODEL_FILE, options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))

    def length(self, earlier: str, later: str) -> int:
        return len(self._tokenizer.encode(earlier, later).ids)

    def fits(self, earlier: str, later: str) -> bool:
        return self.length(earlier, later) <= WINDOW

    def knows(self, word: str) -> bool:
        return self._tokenizer.token_to_id(f"▁{word}") is not None

    def logits(self, earlier: str, later: str) -> list[float]:
        """One pair at a time: int8 scales are set per run, so batch-mates would sway a verdict."""
        tokens = self._tokenizer.encode(earlier, later).ids
        if len(tokens) > WINDOW:
            raise ValueError(f"a pair of {len(tokens)} tokens is past the window of {WINDOW}")
        (logits,) = self._session.run(None, {"tokens": np.array([tokens], dtype=np.int64)})
        return [float(logit) for logit in logits[0]]

    def odds(self, earlier: str, later: str) -> Odds:
        weights = np.exp(self.logits(earlier, later))
        return Odds(*(weights / weights.sum()).tolist())


def exported(cache: Path) -> Path:
    """The folder that holds the shipped weights as ONNX."""
    recipe = f"{BASE_MODEL} {_EXPORT_FORMAT}".encode() + ADAPTER.read_bytes()
    folder = cache / "judge" / hashlib.sha256(recipe).hexdigest()[:16]
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / "export.lock"):
        if not folder.exists():
            with TemporaryDirectory(dir=folder.parent) as scratch:
                draft = Path(scratch, "draft")
                draft.mkdir()
                _export_in_subprocess(draft)
                draft.rename(folder)
    return folder


def _export_in_subprocess(folder: Path) -> None:
    """Keeps PyTorch, and the gigabyte it holds, out of the service."""
    run = subprocess.run(
        [sys.executable, "-P", "-m", "ebbtide.models.judge.export", str(folder)],
        env={**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if run.returncode != 0:
        raise RuntimeError(
            f"could not build the judge from {BASE_MODEL}, which the first start downloads "
            f"(exit status {run.returncode}): {run.stderr[-600:].strip()}"
        )
