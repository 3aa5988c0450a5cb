"""Measures one peer inside its environment: `python -m ... MODULE PLAN SETTING TASK...`."""

import json
import sys
from importlib import import_module
from pathlib import Path

from .measure import Plan, take


def main(module: str, plan_json: str, setting: str, *tasks: str) -> None:
    fields = json.loads(plan_json)
    plan = Plan(**fields | {"data": Path(fields["data"]), "work": Path(fields["work"])})
    with import_module(f".{module}", __package__).opened(plan.work, setting) as system:
        for task in tasks:
            figures = take(task, system, plan)
            (plan.work / f"{task}.json").write_text(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
