"""Merges the adapter into the base model and writes it as int8 ONNX: `python -m ... FOLDER`."""

import sys
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic  # type: ignore[import-untyped]
from safetensors.torch import load_file
from tokenizers import Tokenizer

from ebbtide.models.judge.network import PairNetwork
from ebbtide.models.judge.spec import ADAPTER, BASE_MODEL, MODEL_FILE, TOKENIZER_FILE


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


def export(network: PairNetwork, folder: Path) -> None:
    exact = folder / "float32.onnx"
    torch.onnx.export(
        network,
        (torch.ones(1, 16, dtype=torch.long),),
        exact,
        input_names=["tokens"],
        output_names=["logits"],
        dynamic_axes={"tokens": {1: "length"}},
        opset_version=20,
        dynamo=False,
    )
    quantize_dynamic(exact, folder / MODEL_FILE, weight_type=QuantType.QInt8, per_channel=True)
    exact.unlink()
    pair_tokenizer().save(str(folder / TOKENIZER_FILE))


def pair_tokenizer() -> Tokenizer:
    """Never truncates, so that an overlong pair is noticed."""
    tokenizer: Tokenizer = Tokenizer.from_pretrained(BASE_MODEL)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


if __name__ == "__main__":
    export(merged_network(ADAPTER), Path(sys.argv[1]))
