"""The two kinds of network that Ebbtide builds: BERT and DeBERTa-v3."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from ebbtide.models.building.graph import Array, Graph
from ebbtide.models.catalogue import Model


def build(model: Model, config_file: Path, weights: Path, onnx: Path) -> None:
    config = json.loads(config_file.read_bytes())
    config["num_hidden_layers"] = model.layers or config["num_hidden_layers"]
    if config["model_type"] == "bert":
        graph = Graph(load_file(weights), config)
        graph.save(onnx, ["input_ids", "token_type_ids"], [_bert(graph, config)])
    else:
        stock = {name.removeprefix("deberta."): each for name, each in load_file(weights).items()}
        adapter = load_file(model.adapter) if model.adapter else {}
        graph = Graph(_adapted(stock, adapter), config)
        graph.save(onnx, ["input_ids"], _deberta(graph, stock, config, model.window))


def _bert(graph: Graph, config: Mapping[str, Any]) -> str:
    op = graph.op
    tokens, sides = (op("Squeeze", each, [0]) for each in ("input_ids", "token_type_ids"))
    hidden = graph.lookup("bert.embeddings.word_embeddings", tokens)
    for table, ids in (("position", op("Range", 0, op("Size", tokens), 1)), ("token_type", sides)):
        rows = op("Gather", graph.weights[f"bert.embeddings.{table}_embeddings.weight"], ids)
        hidden = op("Add", hidden, rows)
    hidden = graph.norm("bert.embeddings.LayerNorm", hidden)
    scale = np.array((config["hidden_size"] / graph.heads) ** -0.5, np.float32)
    for depth in range(config["num_hidden_layers"]):
        layer = f"bert.encoder.layer.{depth}"
        rounded = graph.rounded(hidden)
        query, key, value = (
            graph.by_head(graph.dense(f"{layer}.attention.self.{part}", rounded))
            for part in ("query", "key", "value")
        )
        scores = op("Mul", op("MatMul", query, graph.flipped(key)), scale)
        hidden = graph.after_attention(layer, hidden, scores, value)
    pooled = op("Tanh", graph.exact_dense("bert.pooler.dense", op("Gather", hidden, [0])))
    return graph.exact_dense("classifier", pooled)


def _deberta(
    graph: Graph, stock: Mapping[str, Array], config: Mapping[str, Any], window: int
) -> list[str]:
    """Scores only the distances that the text has, where the published code scores all 512."""
    op = graph.op
    tokens = op("Squeeze", "input_ids", [0])
    length = op("Shape", tokens)
    steps = op("Range", 0, op("Size", tokens), 1)
    distances = op("Add", op("Sub", op("Unsqueeze", steps, [1]), steps), length)
    by_query = op("Expand", distances, [graph.heads, 1, 1])
    by_key = graph.flipped(by_query)
    nearby = op("Sub", [window], length), op("Add", [window], length), [2]
    positions = _relative_positions(stock, config, window)

    def by_distance(states: str, projection: str, picks: str) -> str:
        # By the stock weights: an adapter changes only how words are read.
        projected = positions @ stock[f"{projection}.weight"].T + stock[f"{projection}.bias"]
        table = projected.reshape(2 * window, graph.heads, -1).transpose(1, 2, 0)
        return op(
            "GatherElements", op("MatMul", states, op("Slice", table, *nearby)), picks, axis=2
        )

    hidden = graph.norm("embeddings.LayerNorm", graph.lookup("embeddings.word_embeddings", tokens))
    scale = np.array((3 * config["hidden_size"] / graph.heads) ** -0.5, np.float32)
    for depth in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{depth}"
        names = [f"{layer}.attention.self.{part}_proj" for part in ("query", "key", "value")]
        rounded = graph.rounded(hidden)
        query, key, value = (graph.by_head(graph.dense(each, rounded)) for each in names)
        scores = op(
            "Sum",
            op("MatMul", query, graph.flipped(key)),
            by_distance(query, names[1], by_query),
            graph.flipped(by_distance(key, names[0], by_key)),
        )
        hidden = graph.after_attention(layer, hidden, op("Mul", scores, scale), value)
    pooled = op("Gelu", graph.exact_dense("pooler.dense", op("Gather", hidden, [0])))
    heads = {"classifier": pooled, "tagger": hidden}
    return [
        graph.exact_dense(*head) for head in heads.items() if f"{head[0]}.bias" in graph.weights
    ]


def _relative_positions(
    stock: Mapping[str, Array], config: Mapping[str, Any], window: int
) -> Array:
    """Exact, since each distance under half the number of buckets has one to itself."""
    centre = config["position_buckets"]
    rows = stock["encoder.rel_embeddings.weight"][centre - window : centre + window]
    spread = np.sqrt(rows.var(axis=1, keepdims=True) + config["layer_norm_eps"])
    normed = (rows - rows.mean(axis=1, keepdims=True)) / spread
    scaled: Array = normed * stock["encoder.LayerNorm.weight"] + stock["encoder.LayerNorm.bias"]
    return scaled


def _adapted(stock: Mapping[str, Array], adapter: Mapping[str, Array]) -> dict[str, Array]:
    """An adapter holds low-rank changes (LoRA) to some weights, and others whole."""
    changes = {
        name.replace("layers.", "encoder.layer."): each.astype(np.float32)
        for name, each in adapter.items()
    }
    weights = {**stock, **changes}
    for name, down in changes.items():
        if ".lora_A" in name:
            target = name.replace(".lora_A", "")
            weights[target] = stock[target] + changes[name.replace(".lora_A", ".lora_B")] @ down
    return weights
