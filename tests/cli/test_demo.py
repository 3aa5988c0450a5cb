"""`ebbtide demo`, as a newcomer runs it."""

import os
import re
import subprocess
import sys


def test_the_demo_shows_each_promise_and_leaves_nothing_behind(tmp_path):
    # The user's own settings must not reach the throwaway service.
    own = {"EBBTIDE_HOME": str(tmp_path / "home"), "NEO4J_URI": "nonsense", "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-m", "ebbtide.cli", "demo"]
    shown = subprocess.check_output(command, env=os.environ | own, text=True)
    scenes = re.split(r"^\d\. ", shown, flags=re.MULTILINE)
    _, chat, learns, repeats, changes, routine, tidied = scenes

    def answers(scene):
        return re.findall(r"^  [01]\.\d\d  (.*)", scene, flags=re.MULTILINE)

    assert re.search(r"retired +I live in Bergen", chat)
    assert "Graz" in re.findall(r"^  - .*", chat.partition("<memory>")[2], flags=re.MULTILINE)[0]
    assert answers(learns) == ["The build host is alder."]
    assert repeats.count("merged") == 2
    assert answers(changes) == ["The build host is now cedar."]
    assert re.search(r"○ .*alder.*○ .*birch.*● .*cedar", changes, flags=re.DOTALL)
    before, after = map(int, re.findall(r"(?:Before|After) +(\d+) active", tidied))
    assert before > 100 and after < 30
    assert answers(routine) != answers(tidied)[:3]
    assert any("token had expired" in answer for answer in answers(tidied))
    assert answers(tidied)[-1].startswith("Nightly build 4112 ")
    assert not [path for path in tmp_path.iterdir() if path.name.startswith(("ebbtide", "home"))]
