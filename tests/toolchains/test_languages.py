"""The examples in other languages, built from the contract and run against a live service."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

STORY = """\
OUTCOME_CREATED The build host is alder.
OUTCOME_SUPERSEDED The build host is birch.
Best answer: The build host is birch.
STATE_RETIRED The build host is alder.
STATE_ACTIVE The build host is birch.
"""


@pytest.fixture
def run(service_env, memory, tmp_path):
    """Works in a copy that holds only the contract and the examples' sources."""
    for folder in ("proto", "scripts/examples"):
        built = shutil.ignore_patterns("gen", "node_modules")
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=built)
    return lambda folder, command: subprocess.check_output(
        command,
        shell=True,
        text=True,
        cwd=tmp_path / "scripts/examples" / folder,
        env=service_env | {"EBBTIDE_NAMESPACE": memory.namespace},
    )


@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("folder", "command"),
    [
        ("node", "npm install --no-audit --no-fund --no-update-notifier >&2 && node main.js"),
        ("go", "buf generate && go run ."),
    ],
    ids=["node", "go"],
)
def test_example(run, memory, folder, command):
    assert run(folder, command) == STORY
    [belief] = memory.list()
    assert belief.trust > 0.5


def test_grpcurl(run, memory):
    printed = run(".", "./grpcurl.sh")
    for service in ("Memory", "Upkeep", "Admin"):
        assert f"ebbtide.v1.{service}Service\n" in printed
    assert '"status": "SERVING"' in printed
    [belief] = memory.list()
    assert belief.id in printed.partition('"hits"')[2]
