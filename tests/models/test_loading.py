"""Every default model is built without PyTorch, checked at load, and safe on every CPU."""

import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from ebbtide.errors import FailedPreconditionError
from ebbtide.models import catalogue
from ebbtide.models.building import graph
from ebbtide.models.catalogue import JUDGE, MODELS, RERANKER
from ebbtide.models.embedder import load_embedder
from ebbtide.models.loading import build, built_folder, load
from ebbtide.models.network import NETWORK_FILE, Network
from ebbtide.settings import Settings

CACHE = Settings().cache
PAIR = "When is the kiln fired?", "The kiln is fired on Mondays."


@pytest.fixture
def cache(tmp_path):
    """A cache that holds the reranker's download, and no build."""
    load(RERANKER, CACHE)
    download = "models--" + RERANKER.repository.replace("/", "--")
    shutil.copytree(CACHE / "models" / download, tmp_path / "models" / download)
    return tmp_path


def largest_sum_of_two_products(folder):
    """What x86 without VNNI must hold in 16 bits when every input is at its largest."""
    network = onnx.load(folder / NETWORK_FILE).graph
    constants = {each.name: each for each in network.initializer}
    sums = []
    for node in network.node:
        if "MatMul" in node.op_type and node.op_type != "MatMul":
            weights = numpy_helper.to_array(constants[node.input[1]]).astype(int)
            sums.append(255 * np.abs(weights[0::2] + weights[1::2]).max())
    return max(sums)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.role)
def test_no_model_can_saturate(model):
    load(model, CACHE)
    assert largest_sum_of_two_products(built_folder(model, CACHE)) < 2**15


def test_a_full_range_build_would_saturate(cache, monkeypatch):
    monkeypatch.setattr(graph, "LARGEST_WEIGHT", 127)
    assert largest_sum_of_two_products(build(RERANKER, cache)) >= 2**15


def cut_short(file):
    file.write_bytes(file.read_bytes()[:100_000])


def scramble(file):
    network = onnx.load(file)
    for constant in network.graph.initializer:
        if constant.data_type == onnx.TensorProto.INT8:
            constant.raw_data = constant.raw_data[::-1]
    onnx.save(network, file)


@pytest.mark.parametrize("damage", [cut_short, scramble, lambda file: file.unlink()])
def test_a_damaged_build_is_made_again(cache, damage):
    sound = load(RERANKER, cache).read(*PAIR)
    damage(built_folder(RERANKER, cache) / NETWORK_FILE)
    assert load(RERANKER, cache).read(*PAIR) == sound


def test_a_model_that_stays_wrong_is_refused_with_its_file_and_the_remedy(cache, monkeypatch):
    monkeypatch.setattr(graph, "LARGEST_WEIGHT", 1)
    with pytest.raises(FailedPreconditionError, match=r"stored answers.*delete") as refusal:
        load(RERANKER, cache)
    assert str(built_folder(RERANKER, cache) / NETWORK_FILE) in str(refusal.value)


def test_the_version_follows_the_weights_and_the_way_of_building(tmp_path, monkeypatch):
    (tmp_path / "other").write_bytes(b"other")
    versions = {replace(JUDGE, **change).version for change in ({}, {"revision": "0"})}
    versions.add(replace(JUDGE, adapter=tmp_path / "other").version)
    monkeypatch.setattr(catalogue, "BUILD_FORMAT", 0)
    assert len(versions | {replace(JUDGE).version}) == 4


def test_building_needs_no_torch_and_a_warm_start_no_network(cache):
    program = (
        "import pathlib, socket, sys; sys.modules['torch'] = None\n"
        "from ebbtide.models.catalogue import RERANKER\n"
        "from ebbtide.models.loading import load\n"
        "load(RERANKER, pathlib.Path(sys.argv[1]))\n"
        "socket.socket.connect = socket.getaddrinfo = sys.modules['huggingface_hub'] = None\n"
        "load(RERANKER, pathlib.Path(sys.argv[1]))"
    )
    subprocess.run([sys.executable, "-c", program, cache], check=True)


def test_another_model_without_the_extra_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(FailedPreconditionError, match=r"pip install .*\[sentence-transformers\]"):
        load_embedder("intfloat/e5-small-v2", CACHE)


@pytest.mark.parametrize("model", [RERANKER, replace(JUDGE, role="stock", adapter=None)])
def test_a_build_agrees_with_sentence_transformers(model):
    import torch
    from sentence_transformers import CrossEncoder

    exact = CrossEncoder(
        model.repository,
        revision=model.revision,
        cache_folder=str(CACHE / "models"),
        activation_fn=torch.nn.Identity(),
    )
    built = Network(build(model, CACHE), model.window)
    for pair in (PAIR, PAIR[::-1], ("The kiln is cold.", "The kiln is hot. " * 20)):
        assert np.allclose(built.read(*pair)[0][0], exact.predict(pair), atol=0.3)
