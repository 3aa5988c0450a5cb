"""The hook as Claude Code runs it: the command from a settings file, in a shell."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest

from ebbtide.cli.main import main
from ebbtide.integrations.hook import briefing, events

HOME_TOWN = "I live in Graz."
THEIRS = {"type": "command", "command": "say done"}


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    return tmp_path / "claude" / "settings.json"


def set_up(*arguments):
    return main(["claude-code", *map(str, arguments)])


def run_hook(settings, environment, event, **fields):
    [group] = json.loads(settings.read_text())["hooks"][event]
    given = json.dumps({"hook_event_name": event, **fields}, default=str)
    command = group["hooks"][0]["command"]
    ran = subprocess.run(
        command, shell=True, input=given, env=environment, capture_output=True, text=True
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    return json.loads(ran.stdout) if ran.stdout else None


def say(transcript, role, text, **fields):
    entry = {"type": role, "sessionId": "s1", "timestamp": "2025-03-01T10:00:00Z", **fields}
    with transcript.open("a") as file:
        print(json.dumps(entry | {"message": {"role": role, "content": text}}), file=file)


def turns(memory):
    return sorted(each.text for each in memory.list(states="transcript"))


def waiting(environment):
    return list(Path(environment["EBBTIDE_HOME"]).glob("hook/*/*"))


def test_set_up_keeps_all_else_can_be_repeated_and_can_be_undone(settings, tmp_path):
    before = {
        "model": "größte \ud83d",
        "hooks": {"SessionEnd": [{"matcher": "clear", "hooks": [THEIRS]}], "Stop": []},
    }
    real = tmp_path / "dotfiles.json"
    real.write_text(json.dumps(before))
    real.chmod(0o600)
    settings.parent.mkdir()
    settings.symlink_to(real)

    assert set_up("install", "-n", "one") == 0
    first = real.read_bytes()
    assert set_up("install", "-n", "one") == 0 and real.read_bytes() == first
    assert set_up("install", "-n", "two") == 0
    assert real.read_text().count("=two") == 3 and "=one" not in real.read_text()
    hooks = json.loads(real.read_text())["hooks"]
    assert hooks["SessionEnd"][0] == before["hooks"]["SessionEnd"][0]

    assert set_up("uninstall") == set_up("uninstall") == 0
    assert json.loads(real.read_text()) == before
    assert settings.is_symlink() and real.stat().st_mode & 0o777 == 0o600


def test_undoing_keeps_a_hook_that_was_put_beside_ours(settings, tmp_path):
    other = tmp_path / "project" / "settings.local.json"
    assert set_up("uninstall", "--settings", other) == 0 and not other.exists()
    set_up("install", "--settings", other)
    edited = json.loads(other.read_text())
    edited["hooks"]["PreCompact"][0]["hooks"].append(THEIRS)
    other.write_text(json.dumps(edited))
    set_up("uninstall", "--settings", other)
    assert json.loads(other.read_text()) == {"hooks": {"PreCompact": [{"hooks": [THEIRS]}]}}
    assert not settings.exists()


@pytest.mark.parametrize(
    "text", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"SessionEnd": [{"hooks": [1]}]}}']
)
def test_settings_that_cannot_be_read_are_left_alone(settings, text, capsys):
    settings.parent.mkdir()
    settings.write_text(text)
    assert set_up("install") == set_up("uninstall") == 1
    assert settings.read_text() == text and "unchanged" in capsys.readouterr().err


def test_a_session_gets_a_brief_and_only_its_speech_is_stored_once(
    settings, service_env, memory, tmp_path, eventually
):
    set_up("install", "-n", memory.namespace)
    memory.remember("The build host is alder.")
    transcript = tmp_path / "it's a session.jsonl"
    output = run_hook(settings, service_env, "SessionStart", source="startup")["hookSpecificOutput"]
    brief = output["additionalContext"]
    assert output["hookEventName"] == "SessionStart" and "alder" in brief

    context = {"type": "hook_additional_context", "content": [brief]}
    transcript.write_text(json.dumps({"type": "attachment", "attachment": context}) + '\n{"ty\n')
    say(transcript, "user", "I own a boat.", forkedFrom={"sessionId": "s0"})
    say(transcript, "user", f"<system-reminder>\n{brief}\n</system-reminder>\n{HOME_TOWN}")
    assert run_hook(settings, service_env, "PreCompact", transcript_path=transcript) is None
    say(transcript, "user", f"A summary. {brief}", isCompactSummary=True)
    say(transcript, "assistant", "Noted.")
    assert run_hook(settings, service_env, "SessionEnd", transcript_path=transcript) is None

    eventually(lambda: not waiting(service_env))
    assert turns(memory) == [HOME_TOWN, "Noted."]
    beliefs = {each.text: each.observation_count for each in memory.list()}
    assert beliefs == {"The build host is alder.": 1, HOME_TOWN: 1}


def test_with_no_service_a_transcript_waits_and_a_later_session_starts_one(
    settings, unserved_env, memory, tmp_path, eventually
):
    transcript, log = tmp_path / "s1.jsonl", tmp_path / "home" / "hook.log"
    say(transcript, "user", HOME_TOWN)
    set_up("install", "-n", memory.namespace, "--no-start")
    run_hook(settings, unserved_env, "SessionEnd", transcript_path=transcript)
    eventually(lambda: "wait for the next session" in log.read_text())
    assert waiting(unserved_env) and not turns(memory)

    def is_served():
        host, port = unserved_env["EBBTIDE_ADDRESS"].split(":")
        with socket.socket() as probe:
            return probe.connect_ex((host, int(port))) == 0

    set_up("install", "-n", memory.namespace)
    try:
        run_hook(settings, unserved_env, "SessionEnd", transcript_path=tmp_path / "empty.jsonl")
        eventually(lambda: not waiting(unserved_env))
        assert turns(memory) == [HOME_TOWN] and is_served()
    finally:
        # As if no session had used it for long.
        os.utime(log, (0, 0))
    eventually(lambda: not is_served())


@pytest.mark.parametrize(
    "given", [b"", b"[]", b'{"hook_event_name": "SessionEnd"}', b'{"hook_event_name": "Stop"}']
)
def test_bad_input_is_only_a_notice(given, tmp_path, monkeypatch):
    monkeypatch.setenv("EBBTIDE_HOME", str(tmp_path))
    assert [*events.answer(given, "default", may_start=False)] == ["systemMessage"]


def test_a_service_that_never_answers_does_not_hold_a_session_up(tmp_path, monkeypatch):
    monkeypatch.setattr(briefing, "SECONDS_TO_WAIT", 0.3)
    monkeypatch.setenv("EBBTIDE_HOME", str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("EBBTIDE_ADDRESS", f"127.0.0.1:{silent.getsockname()[1]}")
        output = events.answer(b'{"hook_event_name": "SessionStart"}', "default", may_start=False)
    assert "no brief" in output["systemMessage"]
