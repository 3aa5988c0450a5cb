"""A private Neo4j that cannot write. A limit on the size of its files stands in for a full disk."""

import json

import psutil
import pytest

from ebbtide import errors
from ebbtide.api import watch
from ebbtide.settings import Neo4jSettings


def test_a_full_disk_is_named_and_the_service_recovers_once_there_is_room(
    own_service, connect, eventually, monkeypatch, tmp_path, caplog
):
    memory = connect(to=own_service(neo4j=Neo4jSettings(), home=tmp_path), timeout=20)
    kept = memory.remember("The loading dock opens at six.", judge=False).memory
    jvm = psutil.Process(json.loads((tmp_path / "neo4j" / "launch.json").read_text())["pid"])

    def outage():
        try:
            memory.get(kept.id)
        except (errors.UnavailableError, errors.DeadlineExceededError) as error:
            return str(error)
        return None

    with monkeypatch.context() as full:
        full.setattr(watch, "ROOM_TO_RESTART_BYTES", 2**70)
        jvm.rlimit(psutil.RLIMIT_FSIZE, (1, psutil.RLIM_INFINITY))
        with pytest.raises(errors.UnavailableError, match="disk is full"):
            memory.remember("This one does not fit.", judge=False)
        eventually(lambda: "EBBTIDE_HOME is full" in caplog.text)
        assert "disk is full" in outage()
        assert jvm.is_running()

    eventually(lambda: not outage())
    memory.remember("There is room again.", judge=False)
    assert [each.text for each in memory.list()] == [kept.text, "There is room again."]
    assert not memory.check().violations
