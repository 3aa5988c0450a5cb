"""What a real language model answers: on the known pairs, on held-out pairs, and in a service.

From the repository root: python -m scripts.benchmarks.language_model URL MODEL [--pairs N]
The key and the other EBBTIDE_LLM_ settings come from the environment. Only made-up notes are sent.
"""

import argparse
import asyncio
import csv
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from ebbtide import Client
from ebbtide.api.embedded import running_service
from ebbtide.api.llm_settings import check_llm_settings
from ebbtide.models.language_model.endpoint import Endpoint
from ebbtide.models.language_model.exam import Exam
from ebbtide.models.language_model.question import ask
from ebbtide.settings import Neo4jSettings, Settings

HELD_OUT = Path(__file__).parents[1] / "judge" / "held_out" / "test.tsv"
# Each with whether it is still true at the end.
NOTES = {
    "Das Lager öffnet morgens um sechs Uhr.": False,
    "Das Lager hat zwei Laderampen.": True,
    "Das Lager öffnet ab sofort erst um acht Uhr.": True,
    "La hija de Marta estudia medicina en Valencia.": True,
    "El hijo de Marta estudia derecho en Sevilla.": True,
}


class _Overheard(Endpoint):
    last_reply = ""

    async def reply(self, instructions: str, message: str) -> str:
        self.last_reply = await super().reply(instructions, message)
        return self.last_reply


async def _try_pairs(settings: Settings, count: int, seed: int) -> None:
    endpoint, exam = _Overheard(settings), Exam()
    while not (exam.is_passed or exam.failure):
        pair = exam.next_pair
        answer = await ask(endpoint, pair.earlier, pair.later)
        print(f"{pair.choice:10} -> {answer.choice:10} {endpoint.last_reply[:110]!r}", flush=True)
        exam.mark(answer)
    print(exam.failure or "It passes the known pairs.")

    with HELD_OUT.open(encoding="utf-8") as lines:
        rows = [*csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)]
    answers: Counter[tuple[str, str]] = Counter()
    for row in Random(seed).sample(rows, min(count, len(rows))):
        answers[row["label"], (await ask(endpoint, row["earlier"], row["later"])).choice] += 1
    for (label, choice), times in sorted(answers.items()):
        print(f"Held-out pairs labelled {label}, answered {choice}: {times}", flush=True)
    await endpoint.close()


def _try_in_a_service(settings: Settings) -> None:
    with (
        running_service(settings) as running,
        Client("trial", address=running.address, api_key=running.api_key, timeout=600) as client,
    ):
        ids = [client.remember(text).memory.id for text in NOTES]
        client.maintain()
        if consultant := running.service.consultant:
            running.run(consultant.catch_up())
        client.maintain()
        for memory_id, (text, holds) in zip(ids, NOTES.items(), strict=True):
            print(f"{'true' if holds else 'outdated':8} -> {client.get(memory_id).state:8} {text}")
        print(client.status().language_model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("model")
    parser.add_argument("--pairs", type=int, default=100, help="held-out pairs to ask about")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--service", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        settings = Settings(
            home=Path(home),
            address="127.0.0.1:0",
            upkeep=False,
            neo4j=Neo4jSettings(uri=None),
            llm_url=options.url,
            llm_model=options.model,
        )
        check_llm_settings(settings)
        asyncio.run(_try_pairs(settings, options.pairs, options.seed))
        if options.service:
            _try_in_a_service(settings)


if __name__ == "__main__":
    main()
