#!/usr/bin/env python3
"""Prints every belief as CSV, a chain at a time: when it held, what ended it, and why."""

import argparse
import csv
import signal
import sys
from collections.abc import Iterator

from ebbtide import Client, EbbtideError, Period, State

COLUMNS = "chain id subject text state since until why replaced_by disputed_by observations sources"


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def chains(memory: Client, subject: str | None) -> Iterator[list[Period]]:
    seen: set[str] = set()
    for belief in memory.list(states=list(State), subject=subject):
        if belief.id not in seen and not belief.is_abstraction:
            chain = memory.history(belief.id)
            seen.update(period.memory.id for period in chain)
            yield chain


def row(chain_id: str, period: Period) -> list[str]:
    belief = period.memory
    return [
        chain_id,
        belief.id,
        belief.subject,
        belief.text,
        belief.state,
        belief.valid_from.isoformat(),
        belief.valid_to.isoformat() if belief.valid_to else "",
        period.reason,
        belief.retired_by,
        " ".join(belief.disputed_by),
        str(belief.observation_count),
        "; ".join(sorted({each.source for each in period.observations if each.source})),
    ]


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", "--namespace", default="default")
    parser.add_argument("--subject", help="only beliefs about this subject")
    options = parser.parse_args()

    table = csv.writer(sys.stdout)
    table.writerow(COLUMNS.split())
    try:
        with Client(options.namespace) as client:
            for periods in chains(client, options.subject):
                first_id = periods[0].memory.id
                table.writerows(map(as_text, row(first_id, each)) for each in periods)
    except EbbtideError as error:
        sys.exit(str(error))
