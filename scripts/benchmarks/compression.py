"""Real log lines go in with their own times and default settings, and are left to the loop.

From the repository root: python -m scripts.benchmarks.compression DATA [--system NAME]
"""

import argparse
import csv
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from random import Random

from ebbtide import Client, Memory, RememberResult, State

from .forgetting_service import bench

TIME_OF: dict[str, Callable[[dict[str, str]], datetime]] = {
    "BGL": lambda row: datetime.fromtimestamp(int(row["Timestamp"]), UTC),
    "HDFS": lambda row: datetime.strptime(f"{row['Date']}{row['Time']}Z", "%y%m%d%H%M%S%z"),
    "Hadoop": lambda row: datetime.fromisoformat(f"{row['Date']} {row['Time']}Z"),
    "OpenStack": lambda row: datetime.fromisoformat(f"{row['Date']} {row['Time']}Z"),
    "Zookeeper": lambda row: datetime.fromisoformat(f"{row['Date']} {row['Time']}Z"),
}
TOP = 5
_TOKEN = re.compile(r"[\w./:-]*\w")


@dataclass(frozen=True)
class Line:
    text: str
    at: datetime
    kind: str
    is_alert: bool


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds loghub/")
    parser.add_argument("--system", action="append", choices=list(TIME_OF))
    parser.add_argument("--no-judge", action="store_true", help="a faster import")
    parser.add_argument("--queries", type=int, default=150)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with bench(upkeep=True) as running:
        for system in options.system or TIME_OF:
            with running.connect(system.lower()) as client:
                lines = read_lines(options.data, system)
                print(f"{system}: {len(lines)} lines")
                ids = write(client, lines, judge=not options.no_judge)
                while client.assess().plan:
                    time.sleep(5)
                measure(client, lines, ids, options.queries, Random(options.seed))


def read_lines(data: Path, system: str) -> list[Line]:
    with (data / "loghub" / f"{system}_2k.log_structured.csv").open(encoding="utf-8") as file:
        return [
            Line(row["Content"], TIME_OF[system](row), row["EventId"], row.get("Label", "-") != "-")
            for row in csv.DictReader(file)
        ]


def write(client: Client, lines: list[Line], *, judge: bool) -> list[str]:
    notes = ({"text": each.text, "observed_at": each.at, "judge": judge} for each in lines)
    results = client.remember_many(notes)
    return [each.memory.id for each in results if isinstance(each, RememberResult)]


def measure(
    client: Client, lines: list[Line], ids: list[str], queries: int, random: Random
) -> None:
    memories = {each.id: each for each in client.list(states=list(State))}
    holders = [memories[each] for each in ids]
    kinds_of: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for line, holder in zip(lines, holders, strict=True):
        kinds_of[_top(holder, memories).id][line.kind] += 1
    leading = {key: counts.most_common(1)[0] for key, counts in kinds_of.items()}
    owned = {kind for key, (kind, _) in leading.items() if memories[key].state is State.ACTIVE}
    kinds, alerts = ({x.kind for x in lines if x.is_alert or not only} for only in (False, True))
    active = sum(each.state is State.ACTIVE for each in memories.values())
    left = Counter(x.state for x in holders if x.state not in (State.ACTIVE, State.COMPRESSED))

    print(f"  active memories: {active}, for {len(kinds)} true kinds")
    by_state = "".join(f", {count} {state}" for state, count in sorted(left.items()))
    print(f"  lines that left recall: {left.total()}{by_state}")
    print(f"  purity: {sum(count for _, count in leading.values()) / len(lines):.4f}")
    print(f"  kinds with a memory of their own: {len(owned)} of {len(kinds)}")
    print(f"  alert kinds with a memory of their own: {len(owned & alerts)} of {len(alerts)}")
    if lost := kinds - owned:
        print(f"  kinds without: {', '.join(sorted(lost))}")

    tokens = _distinctive_tokens(lines)
    asked = random.sample(sorted(tokens.items()), min(queries, len(tokens)))
    answers = [
        [hit.memory.text == text for hit in client.recall(token, limit=TOP, peek=True)]
        for text, token in asked
    ]
    first, among = (sum(any(each[:depth]) for each in answers) for depth in (1, TOP))
    print(f"  a line by its token, of {len(asked)}: first {first}, top {TOP} {among}", flush=True)


def _top(memory: Memory, memories: dict[str, Memory]) -> Memory:
    while memory.abstraction_id:
        memory = memories[memory.abstraction_id]
    return memory


def _distinctive_tokens(lines: list[Line]) -> dict[str, str]:
    """For each line that has one, its longest token with a digit that no other line has."""
    tokens = {each.text: set(_TOKEN.findall(each.text)) for each in lines}
    counts = Counter(token for own in tokens.values() for token in own)
    return {
        text: max(sorted(found), key=len)
        for text, own in tokens.items()
        if (found := [each for each in own if counts[each] == 1 and re.search(r"\d", each)])
    }


if __name__ == "__main__":
    main()
