"""LoCoMo's evidence recall@10 before any upkeep, and after a year of idleness and upkeep.

From the repository root: python -m scripts.benchmarks.idle_year DATA [--conversations N]
"""

import argparse
from collections import Counter
from datetime import timedelta
from pathlib import Path

from ebbtide import Client, State

from .forgetting_service import bench
from .recall_data import TOP, Conversation, Query, evidence_recall, locomo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds locomo/")
    parser.add_argument("--conversations", type=int, default=5)
    options = parser.parse_args()
    queries: list[Query] = []
    before: list[list[str]] = []
    after: list[list[str]] = []
    with bench(upkeep=False) as running:
        for conversation in locomo(options.data)[: options.conversations]:
            running.clock.set(max(turn.at for turn in conversation.turns))
            with running.connect(conversation.name) as client:
                client.remember_many(
                    {"text": turn.text, "thread": turn.thread, "observed_at": turn.at}
                    for turn in conversation.turns
                )
                before += _ask(client, conversation)
                running.idle(timedelta(days=365), steps=12)
                after += _ask(client, conversation)
                states = Counter(each.state.value for each in client.list(states=list(State)))
                runs = len(list(client.runs()))
            queries += conversation.queries
            print(f"{conversation.name}: {len(conversation.turns)} turns, {runs} runs, {states}")
            print(
                f"  over {len(queries)} questions so far: {evidence_recall(queries, before):.4f} "
                f"before upkeep, {evidence_recall(queries, after):.4f} after a year",
                flush=True,
            )


def _ask(client: Client, conversation: Conversation) -> list[list[str]]:
    return [
        [hit.memory.text for hit in client.recall(query.text, limit=TOP, peek=True)]
        for query in conversation.queries
    ]


if __name__ == "__main__":
    main()
