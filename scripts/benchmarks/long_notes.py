"""How the service's CPU time grows when notes are ten times as long, for five kinds of text.

From the repository root: python -m scripts.benchmarks.long_notes [--seed N] [--characters N]
Neo4j is a process of its own, and its time is not counted.
"""

import argparse
import time
from collections.abc import Callable
from random import Random

from ebbtide import Client

from .forgetting_service import bench

_WORDS = """the a of in with and harbour crew engine report window garden river morning checked
    carried painted found kept quiet heavy early narrow"""


def _sentences(random: Random, length: int, words: int) -> str:
    made = (" ".join(random.choices(_WORDS.split(), k=words)) for _ in range(length // words))
    return " ".join(f"{each.capitalize()}." for each in made)[:length]


def _drawn_from(letters: str) -> Callable[[Random, int], str]:
    return lambda random, length: "".join(random.choices(letters, k=length))


KINDS: dict[str, Callable[[Random, int], str]] = {
    "prose": lambda random, length: _sentences(random, length, words=18),
    "one unbroken word": _drawn_from("ACGT"),
    "digits": _drawn_from("0123456789"),
    "punctuation": _drawn_from(".,-/=:;()!"),
    "short sentences": lambda random, length: _sentences(random, length, words=3),
}


def cpu_seconds(client: Client, notes: list[str]) -> list[float]:
    """For writing the notes, for recalling them and for upkeep."""
    phases: list[Callable[[], object]] = [
        lambda: [client.remember(note) for note in notes],
        lambda: [client.recall("What does the lab have?") for _ in range(5)],
        lambda: (client.dream(), client.maintain()),
    ]
    spent = []
    for phase in phases:
        began = time.process_time()
        phase()
        spent.append(time.process_time() - began)
    return spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--characters", type=int, default=6_500, help="of the shorter notes")
    options = parser.parse_args()
    random = Random(options.seed)
    with bench(upkeep=False) as running:

        def measure(kind: str, length: int) -> list[float]:
            # Notes that open alike are each other's neighbours, and so are compared.
            notes = [f"The lab has the sample {KINDS[kind](random, length)}" for _ in range(2)]
            with running.connect(f"{kind} {length}".replace(" ", "-")) as client:
                spent = cpu_seconds(client, ["The lab has the sample.", *notes])
            return [*spent, sum(spent)]

        measure("prose", 100)  # Loads the models.
        print(f"{'Ratio of CPU time':20}  write recall upkeep    all")
        for kind in KINDS:
            short, long = (measure(kind, options.characters * times) for times in (1, 10))
            ratios = "".join(f"{b / a:7.1f}" for a, b in zip(short, long, strict=True))
            print(f"{kind:20}{ratios}   ({short[-1]:.2f} s and {long[-1]:.2f} s)", flush=True)


if __name__ == "__main__":
    main()
