"""Retrains the judge from pairs/*.tsv. From the repository root: python -m scripts.judge.train"""

import argparse
from pathlib import Path

from ebbtide.models.catalogue import JUDGE

from .adapt import adapt
from .calibrate import calibrate
from .labelled import DEV, TRAINING, read_pairs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--out", type=Path, default=JUDGE.adapter, help="default: the shipped weights"
    )
    arguments = parser.parse_args()
    pairs = read_pairs(TRAINING.glob("*.tsv"))
    print(f"training on {len(pairs):,} pairs")
    adapt(pairs, arguments.epochs, arguments.seed, arguments.out)
    calibrate(arguments.out, read_pairs([DEV]))


if __name__ == "__main__":
    main()
