"""Hands whole chats to the service, and scores what it then believes and answers.

From the repository root: python -m scripts.benchmarks.conversations DATA
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from ebbtide import Client

from . import memora
from .forgetting_service import Bench, bench
from .recall_data import TUNED_ON, Conversation, evidence_recall, locomo

BUDGET = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds locomo/ and memora/")
    parser.add_argument("--sets", nargs="+", choices=["memora", "locomo"], default=["memora"])
    parser.add_argument("--period", choices=["weekly", "quarterly"], default="weekly")
    parser.add_argument("--personas", nargs="*", default=(), help="default: all")
    options = parser.parse_args()
    with bench(upkeep=False) as running:
        if "memora" in options.sets:
            of_memora(running, [*memora.personas(options.data, options.period, options.personas)])
        if "locomo" in options.sets:
            of_locomo(running, locomo(options.data))


def of_memora(running: Bench, personas: Sequence[memora.Persona]) -> None:
    total: Counter[str] = Counter()
    answered = []
    for persona in personas:
        with running.connect(persona.name) as client:
            counts = tell(client, persona)
            client.maintain()
            counts["beliefs"] = sum(1 for _ in client.list())
            own = [(each, briefed(client, each)) for each in persona.questions]
        show(persona.name, counts, memora.scores(own))
        total += counts
        answered += own
    show("All", total, memora.scores(answered))


def tell(client: Client, persona: memora.Persona) -> Counter[str]:
    counts: Counter[str] = Counter()
    for thread, messages in persona.sessions.items():
        turns = [{"role": x.role, "content": x.text, "observed_at": x.at} for x in messages]
        results = client.remember_conversation(turns, thread=thread).turns
        for message, result in zip(messages, results, strict=True):
            has_a_fact = message.has_a_fact and message.role == "user"
            counts.update(turns=1, facts=has_a_fact, read=has_a_fact and bool(result.claims))
    return counts


def briefed(client: Client, asked: memora.Asked) -> list[memora.Shown]:
    hits = client.brief(asked.text, max_tokens=BUDGET, peek=True).hits
    return [(each.memory.text, each.memory.valid_from) for each in hits]


def show(name: str, counts: Counter[str], scores: dict[str, float]) -> None:
    print(
        f"{name}: {counts['beliefs']} active beliefs from {counts['turns']} turns "
        f"({counts['beliefs'] / counts['turns']:.1%}); a claim from {counts['read']} of "
        f"{counts['facts']} turns with a fact ({counts['read'] / counts['facts']:.1%}); "
        f"found {scores['found']:.3f} on {scores['found_of']} questions; "
        f"stale {scores['stale']} of {scores['stale_of']}",
        flush=True,
    )


def of_locomo(running: Bench, conversations: Sequence[Conversation]) -> None:
    scores = []
    for conversation in conversations:
        with running.connect(conversation.name) as client:
            talk_through(client, conversation)
            client.maintain()
            scores.append((turns_recalled(client, conversation), len(conversation.queries)))
    parts = {"tuned on": scores[:TUNED_ON], "held out": scores[TUNED_ON:], "all": scores}
    for name, part in parts.items():
        count = sum(size for _, size in part)
        mean = sum(score * size for score, size in part) / count
        print(f"LoCoMo, {name}: evidence recall@10 {mean:.3f} on {count} questions")


def talk_through(client: Client, conversation: Conversation) -> None:
    """Both speakers are users. Each turn is a second later, so that a hit's time names its turn."""
    for thread, turns in groupby(conversation.timed_turns(), lambda each: each.thread):
        messages = []
        for turn in turns:
            name, _, content = turn.text.partition(": ")
            messages.append(
                {"role": "user", "name": name, "content": content, "observed_at": turn.at}
            )
        client.remember_conversation(messages, thread=thread)


def turns_recalled(client: Client, conversation: Conversation) -> float:
    """A hit counts for one turn: the one whose words it shows."""
    texts = {each.at: each.text for each in conversation.timed_turns()}
    answers = [
        [texts.get(hit.memory.valid_from, "") for hit in client.recall(query.text, peek=True)]
        for query in conversation.queries
    ]
    return evidence_recall(conversation.queries, answers)


if __name__ == "__main__":
    main()
