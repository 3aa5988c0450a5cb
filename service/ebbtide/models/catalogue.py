"""The default models: where each comes from, and the answers that a sound build of it gives."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ebbtide.settings import DEFAULT_RERANKER

WEIGHTS = Path(__file__).with_name("weights")
# Raise this when the same weights would be built differently.
BUILD_FORMAT = 3


@dataclass(frozen=True, kw_only=True)
class Model:
    role: str
    repository: str
    revision: str
    # The most tokens that it reads at once, markers included.
    window: int
    # How far an output may lie from its stored answer. Rounding differs a little between CPUs.
    tolerance: float
    # Whether a longer input is cut short. If not, callers must see that it fits.
    cuts: bool = True
    # How many of its layers are run, if not all.
    layers: int | None = None
    # Changes to the published weights, trained for this project.
    adapter: Path | None = None
    # A file of the repository that runs as it is.
    prebuilt: str | None = None

    @cached_property
    def version(self) -> str:
        recipe = json.dumps(
            [self.repository, self.revision, self.window, self.layers, BUILD_FORMAT]
        ).encode()
        adapter = self.adapter.read_bytes() if self.adapter else b""
        return hashlib.sha256(recipe + adapter).hexdigest()[:16]

    @property
    def cut_at(self) -> int | None:
        return self.window if self.cuts else None

    @property
    def answers_file(self) -> Path:
        return WEIGHTS / f"{self.role}.answers.json"


# Stored vectors came from this very file, and must stay comparable with new ones.
EMBEDDER = Model(
    role="embedder",
    repository="Xenova/all-MiniLM-L6-v2",
    revision="751bff37182d3f1213fa05d7196b954e230abad9",
    window=256,
    tolerance=0.2,
    prebuilt="onnx/model_quantized.onnx",
)
RERANKER = Model(
    role="reranker",
    repository=DEFAULT_RERANKER,
    revision="233902d25c440f23af6f7d6e94d2946bac0bee0a",
    window=320,
    tolerance=0.3,
)
JUDGE = Model(
    role="judge",
    repository="cross-encoder/nli-deberta-v3-xsmall",
    revision="a150876415327c80daeff35ca6f68f5ed8cf5c24",
    window=128,
    # DeBERTa's outputs differ by up to 0.25 between CPUs, and those of a broken build by several.
    tolerance=0.8,
    cuts=False,
    adapter=WEIGHTS / "judge.safetensors",
)
READER = replace(JUDGE, role="reader", layers=8, adapter=WEIGHTS / "reader.safetensors")
ANSWERER = replace(JUDGE, role="answerer", adapter=WEIGHTS / "answerer.safetensors")
STRONG_JUDGE = replace(
    JUDGE,
    role="strong-judge",
    repository="cross-encoder/nli-deberta-v3-base",
    revision="6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
    adapter=WEIGHTS / "strong-judge.safetensors",
)
MODELS = (EMBEDDER, RERANKER, ANSWERER, READER, JUDGE, STRONG_JUDGE)
