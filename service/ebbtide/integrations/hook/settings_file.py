"""Puts the hook into a settings file of Claude Code, or takes it out, and keeps all the rest."""

import copy
import json
import os
import shlex
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ebbtide.errors import FailedPreconditionError

# In seconds. Without one, Claude Code gives SessionEnd only 1.5, and the others ten minutes.
TIMEOUTS = {"SessionStart": 30, "PreCompact": 10, "SessionEnd": 10}
_OURS = " -m ebbtide.cli claude-code hook "

Settings = dict[str, Any]


def of_the_user() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "settings.json"


def install(path: Path, options: list[str]) -> bool:
    """Takes the place of an earlier install. Says whether the file changed."""
    # Status 2, which any mistake in a command line gives, would block a compaction.
    command = f"{shlex.quote(sys.executable)} -P{_OURS}{shlex.join(options)} || exit 1"
    before = _read(path)
    settings = copy.deepcopy(before)
    for event, timeout in TIMEOUTS.items():
        groups = settings.setdefault("hooks", {}).setdefault(event, [])
        ours = [hook for group in groups for hook in group.get("hooks", ()) if _is_ours(hook)]
        for hook in ours:
            hook["command"] = command
        if not ours:
            groups.append({"hooks": [{"type": "command", "command": command, "timeout": timeout}]})
    return _write(path, before, settings)


def uninstall(path: Path) -> bool:
    """Also removes what held nothing but the hook. Says whether the file changed."""
    before = _read(path)
    settings = copy.deepcopy(before)
    events = settings.get("hooks", {})
    for event in TIMEOUTS:
        for group in list(groups := events.get(event, [])):
            if any(map(_is_ours, group.get("hooks", ()))):
                group["hooks"] = [each for each in group["hooks"] if not _is_ours(each)]
                if not group["hooks"]:
                    groups.remove(group)
                if not groups:
                    del events[event]
                if not events:
                    del settings["hooks"]
    return _write(path, before, settings)


def _is_ours(hook: Settings) -> bool:
    return _OURS in str(hook.get("command"))


def _read(path: Path) -> Settings:
    try:
        settings = json.loads(path.read_text(encoding="utf-8-sig").strip() or "{}")
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise FailedPreconditionError(f"{path} is not JSON, so it is unchanged: {error}") from None
    if not (isinstance(settings, dict) and _are_hooks(settings.get("hooks", {}))):
        raise FailedPreconditionError(
            f"{path} does not have the form of Claude Code's settings, so it is unchanged."
        )
    return settings


def _are_hooks(events: object) -> bool:
    def are_objects(items: object) -> bool:
        return isinstance(items, list) and all(isinstance(each, dict) for each in items)

    return isinstance(events, dict) and all(
        are_objects(groups) and all(are_objects(each.get("hooks", [])) for each in groups)
        for groups in (events.get(event, []) for event in TIMEOUTS)
    )


def _write(path: Path, before: Settings, settings: Settings) -> bool:
    """All at once, since Claude Code watches the file. A link stays a link."""
    if settings == before:
        return False
    target = path.resolve()
    if target.exists() and not os.access(target, os.W_OK):
        raise FailedPreconditionError(f"{path} is read-only, so it is unchanged.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, target.name)
        with draft.open("w", encoding="utf-8", errors="backslashreplace") as file:
            print(json.dumps(settings, indent=2, ensure_ascii=False), file=file, flush=True)
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    return True
