"""Plays labelled streams through the service, and scores what it believes before and after upkeep.

From the repository root: python -m scripts.benchmarks.streams FOLDER [FOLDER ...]
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path

from ebbtide import Client, RememberResult, State

from .beliefs_trials import read_table
from .forgetting_service import bench

WRITTEN, TENDED = "after writing", "after upkeep"
Row = dict[str, str]


@dataclass(frozen=True)
class Mark:
    figure: str
    counts: bool
    is_fault: bool
    about: str


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="each holds NAME.notes.tsv files")
    parser.add_argument("--faults", action="store_true", help="lists what is wrong after upkeep")
    options = parser.parse_args()
    with bench(upkeep=False) as running:
        for number, folder in enumerate(options.folders):
            for kind in ("notes", "chat"):
                files = sorted(folder.glob(f"{kind}-*.notes.tsv"))
                marks: defaultdict[str, list[Mark]] = defaultdict(list)
                for file in files:
                    with running.connect(f"{number}-{file.name}") as client:
                        for moment, mark in play(client, file):
                            marks[moment].append(mark)
                if files:
                    print(f"\n{folder.name}: {len(files)} streams of {kind}")
                    report(marks, with_faults=options.faults)


def play(client: Client, file: Path) -> Iterator[tuple[str, Mark]]:
    rows = read_table(file)
    times = times_of(rows)
    ids = write(client, rows, times)
    questions = questions_of(file)
    for moment in (WRITTEN, TENDED):
        if moment == TENDED:
            client.maintain()
        yield from ((moment, each) for each in of_notes(client, rows if ids else [], ids))
        yield from ((moment, each) for each in of_questions(client, questions, times))


def questions_of(file: Path) -> list[Row]:
    return read_table(file.with_name(file.name.replace(".notes.", ".questions.")))


def times_of(rows: Sequence[Row]) -> dict[str, datetime]:
    now = datetime.now(UTC).replace(microsecond=0)
    return {
        row["id"]: now - timedelta(days=float(row["days_ago"]), seconds=len(rows) - int(row["id"]))
        for row in rows
    }


def write(client: Client, rows: Sequence[Row], times: dict[str, datetime]) -> list[str]:
    """The memory of each note. A chat has none, since its turns are cut up."""
    if rows[0]["thread"]:
        for thread, turns in groupby(rows, lambda row: row["thread"]):
            client.remember_conversation(
                [
                    {"role": x["source"], "content": x["text"], "observed_at": times[x["id"]]}
                    for x in turns
                ],
                thread=thread,
            )
        return []
    results = client.remember_many(
        {"text": row["text"], "source": row["source"], "observed_at": times[row["id"]]}
        for row in rows
    )
    return [each.memory.id for each in results if isinstance(each, RememberResult)]


def of_notes(client: Client, rows: Sequence[Row], ids: Sequence[str]) -> Iterator[Mark]:
    memories = {each.id: each for each in client.list(states=list(State))}
    texts = {row["id"]: row["text"] for row in rows}
    hosts: dict[str, Row] = {}
    for row, memory_id in zip(rows, ids, strict=True):
        memory, host = memories[memory_id], hosts.setdefault(memory_id, row)
        successor = memories.get(memory.retired_by or "")
        fate, _, other = row["fate"].partition(":")
        is_retired = memory.state is State.RETIRED
        pair = f"{row['text']} | {texts.get(other)}"
        if fate == "until":
            yield Mark("changes retired", is_retired, not is_retired, pair)
        elif fate == "partly":
            yield Mark("changes of one fact among several", is_retired, not is_retired, pair)
        elif fate == "repeat":
            # Upkeep merges two memories by giving the repeat a period of no length.
            is_merged = host is not row or memory.valid_to == memory.valid_from
            yield Mark("repeats merged", is_merged, not is_merged, pair)
        elif fate == "holds":
            is_lost = host is not row or memory.state not in (State.ACTIVE, State.COMPRESSED)
            cause = successor.text if successor else host["text"]
            yield Mark("true notes lost or merged", is_lost, is_lost, f"{row['text']} | {cause}")
            rivals = " | ".join(memories[each].text for each in memory.disputed_by)
            yield Mark(
                "true notes disputed", bool(rivals), bool(rivals), f"{memory.text} | {rivals}"
            )


def of_questions(
    client: Client, questions: Sequence[Row], times: dict[str, datetime]
) -> Iterator[Mark]:
    for question in questions:
        hits = client.recall(question["question"], limit=_limit(question), peek=True)
        shown = [(hit.memory.text, hit.memory.valid_from) for hit in hits]
        yield from of_answer(question, shown, times, is_weak=all(hit.weak for hit in hits))


def of_answer(
    question: Row,
    hits: Sequence[tuple[str, datetime]],
    times: dict[str, datetime],
    *,
    is_weak: bool,
) -> Iterator[Mark]:
    kind = question["kind"]
    shown = [(text.casefold(), at) for text, at in hits[: _limit(question)]]
    current, stale = (
        [each.casefold().split("=", 1) for each in (question[name] or "").split(" | ") if each]
        for name in ("current", "stale")
    )
    is_found = all(any(words in text for text, _ in shown) for _, words in current)
    # The note that tells of a change may name the old value, so only an older hit counts.
    is_stale = any(w in text and at <= times[line] for line, w in stale for text, at in shown)
    is_right = is_weak if kind == "none" else is_found and not is_stale
    about = f"{question['question']} ({'stale' if is_stale else 'not found'})"
    yield Mark(f"questions right: {kind}", is_right, not is_right, about)
    if kind != "none":
        yield Mark("answerable, but marked weak", is_weak, is_weak, question["question"])


def _limit(question: Row) -> int:
    return 10 if question["kind"] in ("list", "hops") else 5


def report(marks: dict[str, list[Mark]], *, with_faults: bool) -> None:
    print(f"  {'':34} {'cases':>5} {WRITTEN:>14} {TENDED:>14}")
    cases = Counter(each.figure for each in marks[TENDED])
    for figure, total in sorted(cases.items()):
        counts = (
            sum(x.counts for x in marks[at] if x.figure == figure) for at in (WRITTEN, TENDED)
        )
        cells = " ".join(f"{count:>6} {count / total:>7.1%}" for count in counts)
        print(f"  {figure:34} {total:>5} {cells}", flush=True)
    for mark in sorted(marks[TENDED], key=lambda each: each.figure) if with_faults else []:
        if mark.is_fault:
            print(f"    {mark.figure}: {mark.about}")


if __name__ == "__main__":
    main()
