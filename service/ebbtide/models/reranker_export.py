"""Writes a BERT cross-encoder as int8 ONNX: `python -m ... NAME CACHE FOLDER`."""

import sys
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic  # type: ignore[import-untyped]
from transformers import AutoModelForSequenceClassification, AutoTokenizer

INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


class _Logits(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.model(**dict(zip(INPUTS, inputs, strict=True))).logits
        return logits


def export(name: str, cache: Path, folder: Path) -> None:
    AutoTokenizer.from_pretrained(name, cache_dir=cache).save_pretrained(folder)
    model = AutoModelForSequenceClassification.from_pretrained(
        name, cache_dir=cache, attn_implementation="eager"
    )
    exact = folder / "float32.onnx"
    torch.onnx.export(
        _Logits(model).eval(),
        tuple(torch.ones(1, 16, dtype=torch.long) for _ in INPUTS),
        exact,
        input_names=INPUTS,
        output_names=["logits"],
        dynamic_axes={each: {1: "length"} for each in INPUTS},
        opset_version=20,
        dynamo=False,
    )
    quantize_dynamic(exact, folder / "model.onnx", weight_type=QuantType.QInt8, per_channel=True)
    exact.unlink()


if __name__ == "__main__":
    export(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
