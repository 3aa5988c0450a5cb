"""The notes and questions of the recall benchmarks. Peers import it, so it needs no package."""

import gzip
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from statistics import fmean

TOP = 10
# Ranking was tuned on this many conversations, counted from the first.
TUNED_ON = 3


@dataclass(frozen=True)
class Turn:
    text: str
    thread: str
    at: datetime


@dataclass(frozen=True)
class Query:
    text: str
    # The texts of the turns that answer it.
    evidence: tuple[str, ...]


@dataclass(frozen=True)
class Conversation:
    name: str
    turns: list[Turn]
    queries: list[Query]

    def timed_turns(self) -> list[Turn]:
        return [replace(x, at=x.at + timedelta(seconds=n)) for n, x in enumerate(self.turns)]


def locomo(data: Path) -> list[Conversation]:
    """Categories 1 to 4, without the questions whose evidence is empty or names no turn."""
    conversations = []
    for sample in json.loads((data / "locomo" / "locomo-first-five.json").read_bytes()):
        sessions, turns = sample["conversation"], {}
        for name in filter(re.compile(r"session_\d+").fullmatch, sessions):
            at = datetime.strptime(f"{sessions[f'{name}_date_time']}Z", "%I:%M %p on %d %B, %Y%z")
            for turn in sessions[name]:
                photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                turns[turn["dia_id"]] = Turn(f"{turn['speaker']}: {turn['text']}{photo}", name, at)
        queries = [
            Query(each["question"], tuple(turns[name].text for name in each["evidence"]))
            for each in sample["qa"]
            if each["category"] <= 4 and each["evidence"] and set(each["evidence"]) <= turns.keys()
        ]
        conversations.append(Conversation(sample["sample_id"], list(turns.values()), queries))
    return conversations


def chatter(data: Path, count: int) -> list[Turn]:
    """Distinct turns for the size tests: LoCoMo's, which answer the questions, then Memora's."""
    turns: dict[str, Turn] = {}
    for turn in _all_turns(data):
        turns.setdefault(" ".join(re.findall(r"\w+", turn.text.casefold())), turn)
        if len(turns) == count:
            return list(turns.values())
    raise ValueError(f"The data has only {len(turns)} distinct turns, not {count}.")


def shuffled_questions(data: Path, seed: int) -> list[str]:
    """Those that name a speaker, whom many notes name too."""
    questions = []
    for each in locomo(data):
        speakers = {turn.text.partition(":")[0] for turn in each.turns}
        questions += [x.text for x in each.queries if speakers & set(re.findall(r"\w+", x.text))]
    return Random(seed).sample(questions, len(questions))


def evidence_recall(queries: Sequence[Query], answers: Sequence[Sequence[str]]) -> float:
    """The mean share of a question's evidence among the texts of its top hits."""
    return fmean(
        fmean(text.strip() in map(str.strip, hits[:TOP]) for text in query.evidence)
        for query, hits in zip(queries, answers, strict=True)
    )


def _all_turns(data: Path) -> Iterator[Turn]:
    for conversation in locomo(data):
        for turn in conversation.turns:
            yield Turn(turn.text, f"{conversation.name}-{turn.thread}", turn.at)
    for path in sorted((data / "memora").glob("*/*.sessions.jsonl.gz")):
        for line in gzip.decompress(path.read_bytes()).splitlines():
            session = json.loads(line)
            thread = f"{path.parent.name}-{session['persona']}-{session['session_id']}"
            day = datetime.fromisoformat(session["date"]).replace(tzinfo=UTC)
            for turn in session["conversation"]:
                yield Turn(turn["message"], thread, day + timedelta(seconds=turn["turn"]))
