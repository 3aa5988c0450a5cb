"""Documents, their versions, and how they stand to notes and to upkeep."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from ebbtide import limits
from ebbtide.errors import (
    EbbtideError,
    FailedPreconditionError,
    InvalidArgumentError,
    ResourceExhaustedError,
)
from ebbtide.ingest import document

NAME = "docs/kiln.md"
FIRST = """\
# Kiln

The kiln stands in the north yard.

## Firing

- A bisque firing takes nine hours.
- A glaze firing takes twelve hours.

## Visitors

Dogs must stay outside.
"""
SECOND = """\
# Kiln

Aprons hang by the door.

The kiln stands in the north yard.

## Firing

- A glaze firing takes fourteen hours.
- A bisque firing takes nine hours.
"""
MARCH, JUNE = datetime(2024, 3, 1, tzinfo=UTC), datetime(2024, 6, 1, tzinfo=UTC)


def counts(result):
    return result.added, result.changed, result.removed, result.unchanged


def bodies(memory, **filters):
    return sorted(each.text.partition("\n")[2] for each in memory.list(**filters))


def test_a_new_version_touches_only_what_was_edited(memory):
    first = memory.remember_document(FIRST, name=NAME, observed_at=MARCH)
    yard, bisque, glaze, dogs = first.memory_ids
    memory.update(glaze, pinned=True)
    memory.feedback(bisque, helpful=True)
    trust = memory.get(bisque).trust
    memory.maintain()
    second = memory.remember_document(SECOND, name=NAME, observed_at=JUNE)
    memory.maintain()

    assert (counts(first), counts(second)) == ((4, 0, 0, 0), (1, 1, 1, 2))
    _, same_yard, new_glaze, same_bisque = second.memory_ids
    assert (same_yard, same_bisque) == (yard, bisque)
    assert (memory.get(bisque).line, memory.get(bisque).trust) == (10, trust)
    assert {each.id for each in memory.list()} == set(second.memory_ids)
    assert not any(each.disputed_by for each in memory.list())
    assert [each.memory.id for each in memory.history(glaze)] == [glaze, new_glaze]
    assert (memory.get(dogs).valid_to, memory.get(dogs).retired_by) == (JUNE, "")

    hit = memory.recall("How long does a glaze firing take?")[0].memory
    assert (hit.id, hit.pinned) == (new_glaze, True)
    assert (hit.document, hit.section, hit.line) == (NAME, "Kiln > Firing", 9)
    then = memory.recall(
        "How long does a glaze firing take?", as_of=datetime(2024, 4, 1, tzinfo=UTC)
    )
    assert then[0].memory.id == glaze
    assert counts(memory.remember_document(SECOND, name=NAME)) == (0, 0, 0, 4)
    assert not memory.check().violations


def test_pieces_are_never_judged_merged_or_folded(memory, literal_judge, clock):
    text = "\n".join(f"- The shelf limit is {number}" for number in [*range(20), 1])
    result = memory.remember_document(text, name=NAME)
    # New metadata gives each a second observation, and erasing the first wakes the dream.
    memory.remember_document(text, name=NAME, metadata={"edition": 2})
    memory.remember_document(text, name=NAME, metadata={"edition": 3})
    memory.erase(where={"edition": 2})
    clock.advance(days=200)
    memory.maintain()
    kept = list(memory.list(where={"edition": 3}))
    assert [each.id for each in kept] == result.memory_ids
    assert not any(each.disputed_by for each in kept)
    assert not memory.check().violations


def test_the_same_words_elsewhere_are_out_of_an_edits_reach(memory):
    text = "# Kiln\nThe key is under the mat."
    memory.remember_document(text, name="a.md")
    others = {
        *memory.remember_document(text, name="b.md").memory_ids,
        *memory.remember_document(text, name="a.md", subject="ana").memory_ids,
        memory.remember("Kiln\nThe key is under the mat.").memory.id,
    }
    memory.maintain()
    assert counts(memory.remember_document("", name="a.md")) == (0, 0, 1, 0)
    assert {each.id for each in memory.list()} == others
    assert len(others) == 3


def test_a_later_note_disputes_a_piece_and_leads_it(memory):
    [_, _, glaze, _] = memory.remember_document(FIRST, name=NAME, observed_at=MARCH).memory_ids
    note = memory.remember("A glaze firing now takes fifteen hours.", source="ana").memory
    memory.maintain()
    assert (memory.get(glaze).state, memory.get(glaze).disputed_by) == ("active", [note.id])
    assert memory.recall("How long does a glaze firing take?")[0].memory.id == note.id


def test_a_later_document_disputes_a_note_and_retires_nothing(memory, literal_judge):
    note = memory.remember("We fire on Monday", source="ana", observed_at=MARCH).memory
    memory.maintain()
    [piece] = memory.remember_document("We fire on Friday", name=NAME).memory_ids
    memory.maintain()
    assert (memory.get(note.id).state, memory.get(note.id).disputed_by) == ("active", [piece])


def test_what_a_caller_did_to_a_piece_outlasts_the_next_import(memory):
    yard, _, _, dogs = memory.remember_document(FIRST, name=NAME).memory_ids
    memory.retract(yard)
    memory.remember_document(SECOND, name=NAME)
    memory.restore(dogs)
    assert counts(memory.remember_document(SECOND, name=NAME)) == (0, 0, 0, 4)
    assert (memory.get(yard).state, memory.get(dogs).state) == ("retired", "active")
    assert not memory.check().violations
    memory.remember_document("\n", name=NAME)
    assert not bodies(memory)


def test_a_version_that_fails_midway_changes_nothing(memory, monkeypatch):
    memory.remember_document(FIRST, name=NAME)
    before = bodies(memory)

    async def fail(*_, **__):
        raise RuntimeError

    with monkeypatch.context() as patch, pytest.raises(EbbtideError):
        patch.setattr(document, "retire", fail)
        memory.remember_document(SECOND, name=NAME)
    assert bodies(memory) == before


def test_calls_side_by_side_store_a_version_once(memory):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: memory.remember_document(FIRST, name=NAME), range(3)))
    assert sorted(each.added for each in results) == [0, 0, 4]
    assert len(bodies(memory)) == 4


def test_front_matter_dates_the_first_version_and_secrets_are_masked(memory):
    token = "ghp_" + "aB3" * 12
    text = f"---\r\ndate: 2024-03-01\r\ntags: clay\r\n---\r\nLog in with {token}.\r\n"
    first = memory.remember_document(text, name=NAME)
    later = memory.remember_document(text + "\r\nThen wait.", name=NAME)
    assert (first.masked, counts(later)) == (1, (1, 0, 0, 2))
    assert [memory.get(x).valid_from == MARCH for x in later.memory_ids] == [True, True, False]
    assert "Log in with [masked: GitHub token]." in bodies(memory, where={"tags": "clay"})
    assert token not in "".join(memory.export())


def test_an_export_carries_a_document_on_and_erasure_takes_every_version(memory, connect):
    memory.remember_document(FIRST, name=NAME)
    memory.remember_document(SECOND, name=NAME)
    copy = connect()
    copy.import_export(memory.export())
    assert counts(copy.remember_document(SECOND, name=NAME)) == (0, 0, 0, 4)
    assert counts(copy.remember_document(FIRST, name=NAME)) == (1, 1, 1, 2)
    assert not copy.check().violations
    assert memory.erase(where={"source": NAME}).memories == 6
    assert "kiln" not in "".join(memory.export()).lower()


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("x" * (limits.DOCUMENT_BYTES + 1), {}, "1 MiB"),
        ("- a\n" * (limits.DOCUMENT_PIECES + 1), {}, "pieces"),
        (None, {}, "as a str"),
        ("K\0i\0", {}, "binary"),
        ("Hi", {"name": " "}, "name is empty"),
        ("Hi", {"metadata": {"a": "b" * 3000}}, "2 KiB"),
        ("Hi", {"observed_at": "2999-01-01"}, "future"),
    ],
    ids=["size", "pieces", "none", "binary", "name", "metadata", "future"],
)
def test_bad_input_is_refused_and_the_stored_version_stays(memory, text, options, cause):
    memory.remember_document("Clay is heavy.", name=NAME)
    with pytest.raises(InvalidArgumentError, match=cause):
        memory.remember_document(text, **{"name": NAME, **options})
    assert bodies(memory) == ["Clay is heavy."]


def test_a_version_that_does_not_fit_leaves_the_last_one_whole(memory):
    memory.remember_document(FIRST, name=NAME)
    before = bodies(memory)
    memory.set_size_limit(1)
    with pytest.raises(ResourceExhaustedError):
        memory.remember_document(SECOND, name=NAME)
    assert bodies(memory) == before
    assert memory.remember_document("", name=NAME).removed == 4


def test_an_older_version_does_not_replace_a_newer(memory):
    memory.remember_document(SECOND, name=NAME, observed_at=JUNE)
    with pytest.raises(FailedPreconditionError, match="2024-06-01"):
        memory.remember_document(FIRST, name=NAME, observed_at=MARCH)
    assert memory.remember_document(SECOND, name=NAME, observed_at=MARCH).unchanged == 4


def test_the_command_stores_a_file_and_a_hit_shows_its_place(ebbtide, tmp_path):
    file = tmp_path / "kiln.md"
    file.write_text(FIRST, encoding="utf-16")
    assert "4 pieces added" in ebbtide("remember-document", file, "--name", "k.md").out
    assert "k.md:12" in ebbtide("recall", "May dogs come in?").out
    file.write_bytes(b"caf\xe9")
    refused = ebbtide("remember-document", file, "--name", "k.md")
    assert (refused.code, "UTF-8" in refused.err) == (2, True)
