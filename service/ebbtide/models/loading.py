"""What loading any model takes: the cache before the network, and an error that names the cause."""

from collections.abc import Callable
from typing import TypeVar

from ebbtide.errors import FailedPreconditionError

Model = TypeVar("Model")


def load_model(role: str, name: str, load: Callable[[bool], Model]) -> Model:
    """`load` is told whether it must do with the files that are already on this machine."""
    try:
        try:
            return load(True)
        except (OSError, ValueError):
            return load(False)
    except Exception as error:
        raise FailedPreconditionError(
            f"Could not load the {role} {name!r}: {error}", reason="MODEL_UNAVAILABLE"
        ) from error
