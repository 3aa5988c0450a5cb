"""Fetches, builds and checks a model. None is handed out until it has given its stored answers."""

import json
import logging
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np
from filelock import FileLock

from ebbtide.errors import FailedPreconditionError
from ebbtide.models.catalogue import Model
from ebbtide.models.network import NETWORK_FILE, TOKENIZER_FILE, Network

Loaded = TypeVar("Loaded")

VALUES_IN_AN_ANSWER = 24

log = logging.getLogger(__name__)


def load(model: Model, cache: Path) -> Network:
    """With a sound build in the cache this makes no network call."""
    folder = built_folder(model, cache)
    with suppress(Exception):
        return _checked(model, folder)
    try:
        with FileLock(f"{folder}.lock"):
            return _rebuilt(model, cache)
    except Exception as error:
        raise FailedPreconditionError(
            f"The {model.role} cannot be used: {folder / NETWORK_FILE} is missing or damaged, and "
            f"building it from {model.repository} failed ({error}). Check that the model hub can "
            f"be reached and that the disk has room, delete {cache / 'models'}, and start again.",
            reason="MODEL_UNAVAILABLE",
        ) from error


def built_folder(model: Model, cache: Path) -> Path:
    return cache / "models" / f"{model.role}-{model.version}"


def build(model: Model, cache: Path, *, download_again: bool = False) -> Path:
    # Slow to import, and a warm start needs neither.
    from huggingface_hub import hf_hub_download

    from ebbtide.models.building import architectures

    def fetch(file: str) -> Path:
        return Path(
            hf_hub_download(
                model.repository,
                file,
                revision=model.revision,
                cache_dir=cache / "models",
                force_download=download_again,
            )
        )

    folder = built_folder(model, cache)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        shutil.copyfile(fetch(TOKENIZER_FILE), draft / TOKENIZER_FILE)
        if model.prebuilt:
            shutil.copyfile(fetch(model.prebuilt), draft / NETWORK_FILE)
        else:
            published = fetch("config.json"), fetch("model.safetensors")
            architectures.build(model, *published, draft / NETWORK_FILE)
        shutil.rmtree(folder, ignore_errors=True)
        return draft.rename(folder)


def answer(network: Network, texts: Sequence[str]) -> list[float]:
    """The first few values of each output."""
    outputs = network.read(*texts)
    return [float(value) for each in outputs for value in each.ravel()[:VALUES_IN_AN_ANSWER]]


def load_with_extra(role: str, name: str, load_from: Callable[[bool], Loaded]) -> Loaded:
    """For sentence-transformers. `load_from` is told whether to do with this machine's files."""
    try:
        try:
            return load_from(True)
        except (OSError, ValueError):
            return load_from(False)
    except Exception as error:
        remedy = (
            ' Run `pip install ".[sentence-transformers]"` in the clone of Ebbtide.'
            if isinstance(error, ImportError)
            else ""
        )
        raise FailedPreconditionError(
            f"Could not load the {role} {name!r}: {error}.{remedy}", reason="MODEL_UNAVAILABLE"
        ) from error


def _rebuilt(model: Model, cache: Path) -> Network:
    # Another process may have built it while this one waited for the lock.
    with suppress(Exception):
        return _checked(model, built_folder(model, cache))
    log.info("Building a model.", extra={"role": model.role, "repository": model.repository})
    with suppress(Exception):
        return _checked(model, build(model, cache))
    return _checked(model, build(model, cache, download_again=True))


def _checked(model: Model, folder: Path) -> Network:
    network = Network(folder, model.cut_at)
    for stored in json.loads(model.answers_file.read_bytes()):
        given = answer(network, stored["texts"])
        if not np.allclose(given, stored["answer"], rtol=0, atol=model.tolerance):
            raise ValueError("it does not give its stored answers on this machine")
    return network
