"""Runs the judge's network on a pair of notes."""

from typing import NamedTuple

import numpy as np

from ebbtide.models.network import Network


class Odds(NamedTuple):
    """Calibrated probabilities, in the order of the network's outputs."""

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
    def __init__(self, network: Network, window: int) -> None:
        self._network = network
        self._window = window
        # So that an overlong pair is noticed.
        network.tokenizer.no_truncation()

    def length(self, earlier: str, later: str) -> int:
        return len(self._network.tokenizer.encode(earlier, later).ids)

    def fits(self, earlier: str, later: str) -> bool:
        return self.length(earlier, later) <= self._window

    def knows(self, word: str) -> bool:
        return self._network.tokenizer.token_to_id(f"▁{word}") is not None

    def odds(self, earlier: str, later: str) -> Odds:
        weights = np.exp(self._network.read(earlier, later)[0][0].astype(float))
        return Odds(*(weights / weights.sum()).tolist())
