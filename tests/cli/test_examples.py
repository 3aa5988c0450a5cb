"""The batch scripts of scripts/examples, run as a user's shell would run them."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest

EXAMPLES = Path(__file__).parents[2] / "scripts" / "examples"


@pytest.fixture
def run(service_env):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run_script(name, *arguments, stdin="", code=0):
        ran = subprocess.run(
            [EXAMPLES / name, *arguments],
            input=stdin,
            env=service_env | {"PATH": path},
            capture_output=True,
            text=True,
            check=False,
        )
        assert ran.returncode == code, ran.stderr
        return ran.stdout

    return run_script


def test_import_log_follows_a_growing_log(run, memory):
    log = '2026-03-01T09:30:00+0100 web-1 nginx[7]: "GET /" failed\n  at handler (app.js:3)\n'
    run("import_log.sh", "nginx", "-n", memory.namespace, stdin=log)
    log += "2026-03-01 09:31:00Z web-1 nginx[7]: reloaded\n"
    json.loads(run("import_log.sh", "nginx", "-n", memory.namespace, stdin=log))
    assert [
        (each.text, each.source, each.valid_from.hour, each.observation_count)
        for each in memory.list()
    ] == [
        ('web-1 nginx[7]: "GET /" failed', "nginx", 8, 1),
        ("web-1 nginx[7]: reloaded", "nginx", 9, 1),
    ]


def test_import_log_reads_a_zone_that_stands_apart(run, memory):
    log = (
        "2026-03-02 01:15:00 -0700 pump started\n"
        "2026-03-02 14:45:00,250 +05:30 valve opened\n"
        "2026-03-02T10:15:00 UTC tank filled\n"
        "2026-03-02 11:15:00Z -0100 litres drained\n"
        "2026-03-02 21:15:00 Zone 4 dry\n"
    )
    run("import_log.sh", "plant", "-n", memory.namespace, "--timezone", "Asia/Tokyo", stdin=log)
    assert {each.text: f"{each.valid_from:%H:%M}" for each in memory.list()} == {
        "pump started": "08:15",
        "valve opened": "09:15",
        "tank filled": "10:15",
        "-0100 litres drained": "11:15",
        "Zone 4 dry": "12:15",
    }


def test_nightly_goes_on_after_a_failure(run, connect, memory, tmp_path):
    team = connect(f"{memory.namespace}/team a")
    team.remember("The kettle is broken.")
    done = json.loads(run("nightly.sh", tmp_path / "pages", "n" * 129, team.namespace, code=1))
    assert done["namespace"] == team.namespace
    assert done["summary"]
    assert [Path(done["page"])] == list((tmp_path / "pages").iterdir())


def test_belief_audit_lists_chains_as_text(run, memory):
    old = memory.remember('=HYPERLINK("x"),\nsecond line', key="k", source="@bot").memory
    memory.remember("The kettle is broken.")
    new = memory.remember("Plain words.", key="k").memory
    rows = list(csv.DictReader(io.StringIO(run("belief_audit.py", "-n", memory.namespace))))
    assert [row["text"] for row in rows] == [f"'{old.text}", new.text, "The kettle is broken."]
    assert [row["chain"] for row in rows[:2]] == [old.id, old.id]
    assert (rows[0]["replaced_by"], rows[0]["sources"]) == (new.id, "'@bot")
    assert rows[0]["why"] == memory.history(old.id)[0].reason


def test_to_networkx_keeps_memories_and_edges(run, memory, tmp_path):
    old, new = (memory.remember(text, key="k").memory for text in ("\x1b[1mOld.", "New."))
    other = memory.remember("The kettle is broken.").memory
    memory.link(new.id, other.id)
    lines, file = list(memory.export()), tmp_path / "graph.graphml"
    summary = json.loads(run("to_networkx.py", "--graphml", file, stdin="".join(lines)))
    assert [each["id"] for each in summary["central"]] == [new.id, other.id]
    graph = nx.read_graphml(file)
    assert graph.nodes[old.id]["state"] == "retired"
    assert (old.id, new.id, "RETIRED_BY") in list(graph.edges(data="type"))
    run("to_networkx.py", stdin="".join(lines[:-1]), code=1)
