"""Half a year in which a user corrects the judge, with and without self-tuning.

Each pair of notes is a real change, or two facts that both hold though they read like one. The
notes and their truth are model-written. The user looks in once a fortnight, and misses some.
"""

import csv
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import product
from pathlib import Path
from typing import Annotated

import typer

from ebbtide import Client

from .forgetting_service import Bench, bench

NOTES = Path(__file__).with_name("corrections_notes.tsv")
FORTNIGHTS = 13
LAST_TWO_MONTHS = 4
# Of the pairs in one fortnight: how many there are, and the odds that both notes of one hold.
WORKLOADS = {"misleading": (10, 0.6), "plain": (6, 0.03)}
# The odds that the user deals with a mistake or a dispute, and confirms a right retirement.
NOTICES, CONFIRMS = 0.8, 0.3
NAME_PARTS = {
    "tuning": ("Copper Blue Old Little North Quiet Red Tall", "Kettle Door Mill Bean Wharf Spoon"),
    "reported": ("Amara Felix Hana Isaac Leila Oscar Rhys Zoe", "Abbott Diaz Khan Moss Novak Wu"),
}


@dataclass(frozen=True)
class Pair:
    subject: str
    earlier: str
    later: str
    both_hold: bool


def half_year(notes: str, workload: str, seed: int) -> list[list[Pair]]:
    chance = random.Random(f"{seed} {workload}")
    with NOTES.open(encoding="utf-8") as file:
        rows = [each for each in csv.DictReader(file, delimiter="\t") if each["set"] == notes]
    names = [" ".join(each) for each in product(*map(str.split, NAME_PARTS[notes]))]
    unused = [*product(names, rows)]
    chance.shuffle(unused)

    def pair(both_hold: bool) -> Pair:
        who, row = chosen = next(x for x in unused if (x[1]["truth"] == "both") == both_hold)
        unused.remove(chosen)
        a, b = chance.sample(row["values"].split("|"), 2)
        earlier, later = (row[each].format(who=who, a=a, b=b) for each in ("earlier", "later"))
        return Pair(who, earlier, later, both_hold)

    count, odds = WORKLOADS[workload]
    return [[pair(chance.random() < odds) for _ in range(count)] for _ in range(FORTNIGHTS)]


def live(place: Bench, memory: Client, fortnights: Sequence[list[Pair]]) -> list[Counter[str]]:
    """What the judge did in each fortnight, before the user looked in."""
    replaced = {(x.earlier, x.later) for pairs in fortnights for x in pairs if not x.both_hold}
    stale = {earlier for earlier, _ in replaced}
    counts = []
    for pairs in fortnights:
        began = place.clock()
        memory.remember_many({"text": x.earlier, "subject": x.subject} for x in pairs)
        place.clock.set(began + timedelta(days=10))
        memory.remember_many({"text": x.later, "subject": x.subject} for x in pairs)
        memory.maintain()
        decisions = list(memory.changes(since=began, unreviewed=True))
        count = Counter("both hold" if each.both_hold else "changes" for each in pairs)
        for each in decisions:
            is_right = (each.text, each.other_text) in replaced and each.action != "merge"
            is_dispute = each.action == "dispute"
            count["disputes" if is_dispute else "retired" if each.text in stale else "lost"] += 1
            odds = CONFIRMS if is_right and not is_dispute else NOTICES
            # By the pair, so that the user does the same whether or not tuning is on.
            if random.Random(f"{each.text} {each.other_text}").random() < odds:
                memory.review(each.id, "right" if is_right else "both")
        counts.append(count)
        place.clock.set(began + timedelta(days=14))
    return counts


def main(
    notes: Annotated[str, typer.Option(help="`tuning` guided the rules.")] = "reported",
    seed: int = 2,
    only: Annotated[str | None, typer.Option(help="`misleading` or `plain`.")] = None,
) -> None:
    print("namespace   tuning  months  true facts lost  changes retired  disputes  final bar")
    with bench(upkeep=False) as place:
        for workload, self_tuning in product([only] if only else WORKLOADS, (False, True)):
            with place.connect(f"{workload}-{self_tuning}") as memory:
                memory.update_policy(self_tuning=self_tuning)
                counts = live(place, memory, half_year(notes, workload, seed))
                bar = memory.policy().retire_bar
            for months, span in (("all 6", counts), ("last 2", counts[-LAST_TWO_MONTHS:])):
                total = sum(span, Counter())
                lost = f"{total['lost']} in {total['both hold']} pairs"
                retired = f"{total['retired']} of {total['changes']}"
                print(
                    f"{workload:<12}{'on' if self_tuning else 'off':<8}{months:<8}{lost:<17}"
                    f"{retired:<17}{total['disputes']:<10}{bar:g}",
                    flush=True,
                )


if __name__ == "__main__":
    typer.run(main)
