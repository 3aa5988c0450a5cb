"""What the scripts choose to install, and the commands on a system that is not POSIX."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ebbtide.cli.main import main
from ebbtide.settings import DEFAULT_EMBEDDER, DEFAULT_RERANKER

ROOT = Path(__file__).parent.parent
EXTRA = "sentence-transformers"


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("settings", "arguments", "expected"),
    [
        ({}, ["serve"], ""),
        ({"EBBTIDE_EMBEDDER": DEFAULT_EMBEDDER, "EBBTIDE_RERANKER": DEFAULT_RERANKER}, [], ""),
        ({"EBBTIDE_EMBEDDER": "my model"}, ["serve"], EXTRA),
        ({"EBBTIDE_RERANKER": "mine"}, ["serve"], EXTRA),
        ({}, ["reembed", "--embedder", "mine"], EXTRA),
        ({}, ["reembed", "--embedder=mine"], EXTRA),
        ({}, ["reembed", "--embedder", DEFAULT_EMBEDDER], ""),
    ],
)
def test_run_adds_the_extra_only_for_another_model(tmp_path, settings, arguments, expected):
    write_script(tmp_path / "scripts/setup", 'echo "$@"')
    write_script(tmp_path / ".venv/bin/ebbtide", 'echo "$@"')
    run = shutil.copy(ROOT / "scripts/run", tmp_path / "scripts")
    said = subprocess.check_output([run, *arguments], env=os.environ | settings, text=True)
    assert said.splitlines() == [expected, " ".join(arguments)]


def test_setup_passes_over_a_python_that_has_no_wheels(tmp_path):
    programs = tmp_path / "bin"
    for name, minor in (("python3", 15), ("python3.12", 12)):
        pretend = f"import sys; sys.version_info = (3, {minor}); exec(sys.argv[-1])"
        probe = f'exec "{sys.executable}" -c "{pretend}" "$4"'
        write_script(programs / name, f'[ "$3" != -c ] || {probe}\necho {name}')
    for tool in ("dirname", "realpath", "uname"):
        (programs / tool).symlink_to(shutil.which(tool))
    (tmp_path / "scripts").mkdir()
    setup = shutil.copy(ROOT / "scripts/setup", tmp_path / "scripts")

    def chosen():
        return subprocess.run([setup], env={"PATH": programs}, capture_output=True, text=True)

    assert chosen().stderr == "python3.12\n"
    (programs / "python3.12").unlink()
    refused = chosen()
    assert refused.returncode == 1
    assert "3.11 to 3.14" in refused.stderr


def test_the_client_and_its_commands_need_nothing_of_posix(service_env, memory):
    script = """
import os, signal, sys
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"]))
del os.getuid, os.killpg, signal.SIGHUP, signal.SIGKILL, signal.SIGPIPE
from ebbtide.cli.main import main
sys.exit(main())
"""
    command = [sys.executable, "-c", script, "remember", "The gate is shut.", "--no-judge"]
    subprocess.run([*command, "-n", memory.namespace], env=service_env, check=True)
    assert [each.text for each in memory.list()] == ["The gate is shut."]


@pytest.mark.parametrize("command", ["serve", "demo", "reembed"])
def test_on_windows_the_service_says_in_one_line_that_it_cannot_run(monkeypatch, capsys, command):
    monkeypatch.setattr(sys, "platform", "win32")
    assert main([command]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "WSL" in line
