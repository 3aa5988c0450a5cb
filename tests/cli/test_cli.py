"""The commands that write, read and correct memories."""

import shlex
import subprocess
import sys

import pytest


def remember(ebbtide, *arguments):
    return ebbtide("remember", *arguments, "--json").json["memory"]["id"]


def test_a_belief_is_replaced_and_its_timeline_drawn(ebbtide):
    old = remember(ebbtide, "The host is alder.", "--key", "host", "--observed-at", "2024-01-05")
    replaced = ebbtide("remember", "The host is birch.", "--key", "host").out.splitlines()
    assert [line.split()[0] for line in replaced] == ["superseded", "retired"]
    assert ebbtide("get", "--key", "host").out.startswith("The host is birch.\n")

    drawn = ebbtide("history", old).out
    periods = ebbtide("history", old, "--json").json
    assert drawn.startswith("2024-01-05 00:00  ○  The host is alder.")
    assert drawn.index("alder") < drawn.index(periods[0]["reason"]) < drawn.index("●")

    then = ebbtide("recall", "Which host?", "--as-of", "2024-02-01", "--json").json
    assert [hit["memory"]["id"] for hit in then["hits"]] == [old]


def test_recall_says_why(ebbtide, memory):
    memory.remember("Backups run at two each night.")
    [hit] = memory.recall("When do backups run?", peek=True)
    assert hit.why.summary in ebbtide("recall", "When do backups run?").out


def test_the_command_offered_for_rating_works_from_any_shell(ebbtide, memory, monkeypatch):
    memory.remember("Backups run at two each night.")
    _, *arguments = shlex.split(ebbtide("recall", "When do backups run?").err.partition(": ")[2])
    monkeypatch.delenv("EBBTIDE_NAMESPACE")
    assert ebbtide(*arguments, "--json").json[0]["trust"] > 0.5


def test_corrections(ebbtide, memory):
    tea, van = remember(ebbtide, "Tea is at four."), remember(ebbtide, "The van needs tyres.")
    assert ebbtide("update", tea, "--pinned", "--importance", "0.9", "--json").json["pinned"]
    assert ebbtide("link", tea, van).code == 0
    assert ebbtide("feedback", tea, "--unhelpful", "--json").json[0]["trust"] < 0.5
    assert ebbtide("forget", van, "--json").json["importance"] < 0.5
    assert "retired" in ebbtide("retract", van, "--reason", "Sold.").out
    assert memory.history(van)[0].reason == "Sold."
    assert "active" in ebbtide("restore", van).out
    assert ebbtide("resolve", tea, van, "--json").json["loser"]["retired_by"] == tea
    assert [each["id"] for each in ebbtide("list", "--state", "retired", "--json").json] == [van]


def test_metadata_and_where_read_values_alike(ebbtide):
    one = remember(ebbtide, "Tea is at four.", "-m", "n=3", "-m", "zip=007", "--source", "17")
    two = remember(ebbtide, "The van needs tyres.", "-m", "n=10", "-m", "zip=7")
    for test, expected in {
        "n>=4": [two],
        "n<3.50": [one],
        "n=[3, 10]": [one, two],
        "zip=007": [one],
        "source=17": [one],
        "n=4": [],
    }.items():
        assert [each["id"] for each in ebbtide("list", "--where", test, "--json").json] == expected


def test_users_text_is_never_markup_or_an_escape(ebbtide):
    text = "[bold]Disk[/red] :smile: \x1b]0;title\x07\x9b2J\u202e full\nmem_fake"
    id = remember(ebbtide, text, "--source", text, "--subject", text, "-m", f"note=a{text}")
    ebbtide("retract", id, "--reason", text)
    for command in (
        ["get", id],
        ["history", id],
        ["list", "--state", "retired"],
        ["recall", "disk", "--state", "retired"],
    ):
        shown = ebbtide(*command).out
        assert "[bold]Disk[/red] :smile: \\x1b" in shown
        assert not set(shown) & set("\x1b\x07\x9b\u202e")
    assert ebbtide("get", id, "--json").json["text"] == text


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["recall"], 2),
        (["remember", "x", "--importance", "7"], 2),
        (["remember", "x", "--observed-at", "03/04/2024"], 2),
        (["list", "--where", "team!=ops"], 2),
        (["list", "--where", "a=1", "--where", "a=2"], 2),
        (["get", "mem_missing"], 3),
        (["import", "no-such-file.csv"], 1),
    ],
)
def test_an_error_is_one_line_on_stderr(ebbtide, arguments, code):
    ran = ebbtide(*arguments)
    assert (ran.code, ran.out) == (code, "")
    assert ran.err.startswith("ebbtide: ") and ran.err.count("\n") == 1


def test_pipes(service_env, memory):
    def run(*arguments, **options):
        command = [sys.executable, "-m", "ebbtide.cli", *arguments, "-n", memory.namespace]
        return subprocess.run(command, capture_output=True, **{"env": service_env, **options})

    assert run("import", "-", input="Tea is at four ☕.\n".encode()).returncode == 0
    assert run("list").stdout.decode().endswith("  active  Tea is at four ☕.\n")
    assert run("list", env=service_env | {"EBBTIDE_API_KEY": "wrong"}).returncode == 5
