"""Export and import of whole namespaces."""

import asyncio
import json
import re
from datetime import timedelta

import pytest

from ebbtide import State, errors
from ebbtide.admin.transfer import exporting, importing

ID = re.compile(r"(mem|obs|evt|run)_[0-9a-f]{20}")
POINTER = re.compile(r'("start":("\w+"),)"end":"\w+"')


def records(lines):
    """Without the header, and with ids numbered as they appear, so that two exports compare."""
    numbers = {}
    parsed = [json.loads(line) for line in lines][1:]
    for record in parsed:
        numbers.setdefault(record.get("id") or record.get("run", {}).get("id"), len(numbers))
    numbered = ID.sub(lambda found: str(numbers.get(found[0])), json.dumps(parsed))
    return sorted(map(json.dumps, json.loads(numbered)))


@pytest.fixture
def lived_in(memory, clock):
    old = clock.now - timedelta(days=90)
    memory.remember("The host is alder.", key="host", observed_at=old, request_id="first")
    host = memory.remember("The host is birch.", key="host").memory
    odd = memory.remember("仓库\u2028\0\n«x»", metadata={"tags": ["a"]}, pinned=True).memory
    memory.remember_many(
        [{"text": f"Disk scrub took {n} ms.", "judge": False} for n in range(100, 110)]
    )
    memory.link(host.id, odd.id)
    memory.feedback(host.id, helpful=True)
    memory.update_policy(suppress_threshold=0.3)
    memory.dream()
    return memory


def test_a_namespace_survives_the_round_trip_with_its_ids(lived_in):
    exported = list(lived_in.export())
    before = list(lived_in.list(states=list(State)))
    kinds = {json.loads(line).get("record") for line in exported}
    assert kinds >= {"namespace", "run", "memory", "observation", "event", "edge", "receipt"}
    assert {each.state for each in before} >= {"active", "retired", "compressed"}
    assert len("".join(exported).splitlines()) == len(exported)
    assert lived_in.import_export(exported).stored == 0

    lived_in.erase_namespace()
    imported = lived_in.import_export(exported)

    assert (imported.stored, imported.new_ids) == (len(before), False)
    assert list(lived_in.export())[1:] == exported[1:]
    assert lived_in.policy().suppress_threshold == 0.3
    assert not lived_in.check().violations


def test_a_copy_in_another_namespace_is_alike_and_apart(lived_in, connect):
    exported, copy = list(lived_in.export()), connect()

    assert copy.import_export(exported).new_ids

    assert records(copy.export()) == records(exported)
    assert not copy.check().violations
    [hit] = copy.recall("仓库", where={"tags": "a"})
    with pytest.raises(errors.NotFoundError):
        lived_in.get(hit.memory.id)
    assert copy.recall("disk 104")[0].memory.text == "Disk scrub took 104 ms."
    assert copy.remember("The host is birch.", judge=False).outcome == "merged"
    assert copy.remember("The host is alder.", request_id="first").replayed
    assert copy.undo(next(copy.runs()).id) and not [*copy.list(states="compressed")]
    assert list(lived_in.export())[1:] == exported[1:]


def test_an_import_that_was_cut_short_resumes(lived_in, connect, monkeypatch):
    exported, copy = list(lived_in.export()), connect()
    monkeypatch.setattr(importing, "PAGE_COST", 60)
    put_memories, pages = importing._put_memories, iter(range(2))

    async def fail_on_the_third_page(*arguments):
        if next(pages, None) is None:
            raise errors.UnavailableError("Cut short.")
        await put_memories(*arguments)

    with monkeypatch.context() as patch, pytest.raises(errors.UnavailableError):
        patch.setattr(importing, "_put_memories", fail_on_the_third_page)
        copy.import_export(exported)
    with pytest.raises(errors.UnavailableError, match="still importing"):
        copy.remember("Too early.")

    resumed = copy.import_export(exported)

    assert resumed.stored > 0 and resumed.skipped > 0
    assert records(copy.export()) == records(exported)
    copy.erase(copy.get(key="host").id)
    assert copy.import_export(exported).stored == 0


def test_an_export_is_of_one_moment_though_writers_go_on(memory, connect, monkeypatch):
    doomed = memory.remember("Soon gone.", judge=False).memory
    first = memory.remember("The host is alder.", key="host").memory
    memory.remember("Unchanged.", judge=False)
    read, reads = exporting._Copy._read, []

    def write():
        memory.erase(doomed.id)
        memory.remember("The host is birch.", key="host")

    async def write_after_the_first_read(self, ids):
        bundles = await read(self, ids)
        reads.append(ids)
        if len(reads) == 1:
            await asyncio.to_thread(write)
        return bundles

    monkeypatch.setattr(exporting._Copy, "_read", write_after_the_first_read)
    exported = list(memory.export())

    assert [len(each) for each in reads] == [3, 2] and first.id in reads[1]
    assert exported[1:] == list(memory.export())[1:]


def without(lines, part):
    kept = [line for line in lines[1:-1] if part not in line]
    return [lines[0], *kept, json.dumps({"record": "end", "records": len(kept)})]


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: ["".join(lines)[:-200]], "cut short"),
        (lambda lines: [*lines[:2], *lines[3:]], "line 3"),
        (lambda lines: [*lines[:-2], lines[-1]], "counts"),
        (lambda lines: lines + lines, "already ended"),
        (lambda lines: ['{"ebbtide_export": 99}\n', *lines[1:]], "format 99"),
        (lambda lines: without(lines, "birch"), "edge to one"),
        (lambda lines: [POINTER.sub(r'\1"end":\2', each) for each in lines], "circle"),
        (lambda lines: without(lines, '"record":"observation"'), "text is not"),
        (lambda lines: [line.replace('"retired"', '"lost"') for line in lines], "state"),
    ],
)
def test_a_damaged_export_is_refused_whole(memory, connect, damage, named):
    memory.remember("The host is alder.", key="host", judge=False)
    memory.remember("The host is birch.", key="host", judge=False)
    copy = connect()

    with pytest.raises(errors.InvalidArgumentError, match=named):
        copy.import_export(damage(list(memory.export())))

    assert not copy.status().namespaces


def test_the_commands_go_through_a_private_file(ebbtide, memory, connect, tmp_path):
    memory.remember("Grüße aus Köln.", judge=False)
    file, copy, busy = tmp_path / "backup.jsonl", connect(), connect()
    busy.remember("Already here.", judge=False)

    assert ebbtide("export", file).code == 0
    assert file.stat().st_mode & 0o077 == 0
    assert ebbtide("export").out.splitlines()[1:] == file.read_text().splitlines()[1:]
    assert ebbtide("import", file, "-n", copy.namespace, "--json").json["stored"] == 1
    assert ebbtide("import", file, "-n", copy.namespace, "--json").json["skipped"] == 1
    assert [each.text for each in copy.list()] == ["Grüße aus Köln."]
    assert "holds other memories" in ebbtide("import", file, "-n", busy.namespace).err
    saved = file.read_bytes()
    assert ebbtide("export", file, "-n", "x" * 200).code == 2
    assert file.read_bytes() == saved
