"""What `ebbtide import` reads from other products' files, folders and zips. Needs no service."""

import json
import zipfile
from collections import Counter
from pathlib import PurePosixPath

import pytest
from cli.exports import (
    as_chatgpt,
    as_claude,
    as_claude_code,
    at,
    code_entry,
    gpt_chat,
    gpt_message,
    gpt_profile,
    lines,
    messages,
    zipped,
)

from ebbtide import limits
from ebbtide.cli.importing import files, formats
from ebbtide.cli.importing.conversations import sittings
from ebbtide.cli.importing.documents import Document, earlier_names
from ebbtide.cli.importing.exports import Export
from ebbtide.cli.importing.source import Source
from ebbtide.cli.importing.summary import Summary
from ebbtide.cli.importing.times import TimeReader
from ebbtide.errors import InvalidArgumentError
from ebbtide.integrations.turns import Turn, as_messages

TURNS = [("user", "I live in Tromsø."), ("assistant", "Dress warmly."), ("user", "Will do.")]
SYSTEM = {"role": "system", "content": "Be kind."}


@pytest.fixture
def opened(tmp_path):
    walks = []

    def open_file(name, content):
        (tmp_path / name).write_bytes(content if type(content) is bytes else content.encode())
        walks.append(files.Walk().through(tmp_path / name))
        return Source(next(walks[-1]))

    yield open_file
    for walk in walks:
        walk.close()


@pytest.fixture
def read(opened):
    def read_export(content):
        source = opened("download", content)
        assert formats.format_of(source, None) is formats.Format.JSON
        export = Export("", formats.product_of(source, "text"), Summary())
        list(export.read(source, TimeReader()))
        return export

    return read_export


def said(export):
    found = sittings(export.conversations, Counter())
    return [[(turn.role, turn.text) for turn in each.turns] for each in found]


CHATS = {
    "chatgpt": as_chatgpt(TURNS),
    "one chatgpt chat": json.dumps(json.loads(as_chatgpt(TURNS))[0], indent=2),
    "claude": as_claude(TURNS),
    "claude code": as_claude_code(TURNS),
    "array": json.dumps([SYSTEM, *messages(TURNS)]),
    "arrays": json.dumps([messages(TURNS)]),
    "object": json.dumps({"model": "m", "messages": messages(TURNS)}, indent=2),
    "typed by hand": '{"messages": [\n' + ",\n".join(map(json.dumps, messages(TURNS))) + "\n]}",
    "a message on each line": lines(*messages(TURNS)),
    "parts": lines(*({"role": x, "content": [{"type": "text", "text": y}]} for x, y in TURNS)),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("shape", CHATS)
def test_every_shape_gives_the_same_turns(read, shape, encoding):
    export = read(CHATS[shape].replace("\n", "\r\n").encode(encoding))
    assert (said(export), export.summary.errors) == ([TURNS], [])


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: {"messages": x}])
def test_each_line_may_be_a_conversation(read, wrap):
    export = read(lines(wrap(messages(TURNS[:2])), wrap(messages(TURNS[2:]))))
    assert said(export) == [TURNS[:2], TURNS[2:]]


def test_chatgpt_gives_only_what_was_said_and_shown(read):
    voice = [
        {"content_type": "audio_asset_pointer"},
        {"content_type": "audio_transcription", "text": "Where can I swim? \ud83c"},
    ]
    reply = (
        '\ue203Try \ue200entity\ue202["place","Lake Bled","a lake"]\ue201.\ue204 '
        "\ue200cite\ue202turn0search1\ue201 It is calm【4†source】."
    )
    chat = gpt_chat(
        "c1",
        gpt_message("system", [""]),
        gpt_message("user", {"content_type": "multimodal_text", "parts": voice}, 5),
        gpt_message("assistant", ["Likes swimming."], 6, recipient="bio"),
        gpt_message("tool", ["Saved."], 7),
        gpt_message("assistant", {"content_type": "thoughts", "thoughts": []}, 8),
        None,
        gpt_message("assistant", [reply]),
    )
    chat["mapping"]["fork"] = {"message": gpt_message("user", ["Whre?"], 4), "parent": "1"}
    chat["mapping"]["0"]["parent"] = "7"
    export = read(json.dumps([chat]))
    assert [(turn.text, turn.at) for turn in export.conversations[0].conversation.turns] == [
        ("Where can I swim? \ufffd", at(5)),
        ("Try Lake Bled. It is calm.", at(8)),
    ]
    assert sorted(export.summary.left_out.values()) == [1, 1, 1, 1, 2]


def test_standing_instructions_are_the_users_words_once_for_each_change(read):
    profiles = ["I am a nurse.", "I am a nurse.", "I am a midwife.", "I am a nurse."]
    chats = [gpt_chat(f"c{n}", gpt_profile(text), minutes=n) for n, text in enumerate(profiles)]
    bare = {"user_context_message_data": {"about_model_message": "Use metric units."}}
    chats.append(gpt_chat("old", gpt_message("system", [""], metadata=bare), minutes=9))
    assert said(read(json.dumps(chats[::-1]))) == [
        [("user", text)] for text in [*profiles[1:], "Use metric units."]
    ]


def test_a_chat_taken_up_again_follows_those_between_and_a_fork_repeats_nothing(read):
    first = gpt_message("user", ["One"], 0)
    chats = [
        gpt_chat("fork", first, gpt_message("user", ["Four"], 900), minutes=900),
        gpt_chat("between", gpt_message("user", ["Two"], 300), minutes=300),
        gpt_chat("long", first, gpt_message("user", ["Three"], 600)),
    ]
    found = sittings(read(json.dumps(chats)).conversations, Counter())
    assert [(each.of.conversation.thread, *(x.text for x in each.turns)) for each in found] == [
        ("long", "One"),
        ("between", "Two"),
        ("long", "Three"),
        ("fork", "Four"),
    ]


def test_claude_gives_the_branch_that_was_shown(read):
    [chat] = json.loads(as_claude([("user", "Typo"), *TURNS]))
    for message, parent in zip(chat["chat_messages"][1:], ["-", "-", "m1", "m2"], strict=True):
        message["parent_message_uuid"] = parent
    assert said(read(json.dumps([chat]))) == [TURNS]


def test_claude_code_gives_nothing_that_a_program_wrote(read):
    editor = {"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"}
    queued = {"type": "queued_command", "prompt": "Keep the old name."}
    transcript = lines(
        code_entry("user", "Caveat: do not answer.", 0, isMeta=True),
        code_entry("user", "<command-name>/clear</command-name>\n<command-args></command-args>", 1),
        code_entry("user", [editor, {"type": "text", "text": "<div> breaks the page."}], 2),
        code_entry("assistant", [{"type": "tool_use", "name": "Read"}], 3),
        code_entry("user", [{"type": "tool_result", "content": "I am a file."}], 4),
        code_entry("user", "You are a reviewer.", 5, isSidechain=True),
        code_entry("user", "So far, we have…", 6, isCompactSummary=True),
        code_entry("user", [{"type": "text", "text": "[Request interrupted by user]"}], 7),
        code_entry("attachment", None, 8, attachment=queued),
        code_entry("assistant", [{"type": "text", "text": "Fixed."}], 9),
        code_entry("user", "Said before the fork.", 10, forkedFrom={"sessionId": "s0"}),
    )
    export = read(transcript + '{"type": "user", "sessionId": "s1", "mess')
    assert said(export) == [
        [
            ("user", "<div> breaks the page."),
            ("user", "Keep the old name."),
            ("assistant", "Fixed."),
        ]
    ]
    assert [each.line for each in export.summary.errors] == [12]


def test_a_broken_chat_spoils_no_other_and_a_large_one_is_read(read):
    large = gpt_chat("c2", gpt_message("tool", ["x" * 3_000_000]), gpt_message("user", ["Hi"]))
    export = read(json.dumps([gpt_chat("c1", {"content": {}}), large, {"mapping": 7}]))
    assert said(export) == [[("user", "Hi")]]
    assert [each.problem.rpartition(": ")[2] for each in export.summary.errors] == [
        "it has no 'author'.",
        "a field has the wrong type.",
    ]


@pytest.mark.parametrize(
    "text", ["語" * 50_000, "A short line.\n" * 12_000], ids=["solid", "lines"]
)
def test_a_long_turn_is_cut_into_pieces_that_fit(text):
    pieces = [each["content"] for each in as_messages(Turn(role="user", text=text))[0]]
    assert "".join(pieces) == text and len(pieces) == 3
    assert all(len(each.encode()) <= limits.TEXT_BYTES for each in pieces)
    assert all(each.rstrip().endswith(("語", ".")) for each in pieces)


def test_a_key_is_masked_before_its_turn_is_cut():
    text = "." * (limits.TEXT_BYTES - 20) + "ghp_" + "a1" * 18
    pieces, count = as_messages(Turn(role="user", text=text))
    assert count == 1 and not any("a1" in each["content"] for each in pieces)


@pytest.mark.parametrize("as_one", [False, True])
def test_a_graphs_observations_name_their_entity(read, as_one):
    known = ["Keeps bees", "Ivo rows on Sundays", "Ivory is banned in his shop", "Keeps bees"]
    entities = [
        {"type": "entity", "name": "Ivo", "entityType": "person", "observations": known},
        {"type": "entity", "name": "Tollgate", "entityType": "company", "observations": []},
    ]
    relations = [{"type": "relation", "from": "Ivo", "to": "Tollgate", "relationType": "works_at"}]
    whole = {"entities": entities, "relations": relations}
    export = read(json.dumps(whole) if as_one else lines(*entities, *relations))
    assert [row.cells["text"] for row in export.rows()] == [
        "Ivo: Keeps bees",
        "Ivo rows on Sundays",
        "Ivo: Ivory is banned in his shop",
        "Tollgate: company",
        "Ivo works at Tollgate",
    ]


@pytest.mark.parametrize(
    "record",
    [{"text": "Hi", "role": "user", "content": "x"}, {"Text": "Hi", "memory": "2G", "user_id": 1}],
)
def test_a_row_with_text_is_a_note_whatever_else_it_has(opened, record):
    assert formats.product_of(opened("a.jsonl", lines(record)), "text") is None


WRAPPED = """The pump in the north field is primed by hand, and it
must not run dry for more than a minute or so, since the
seal then melts.

Spares are in the shed.
"""


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("a.md", "Tea\nVan\n", "document"),
        ("a.txt", WRAPPED, "document"),
        ("a.txt", "To build:\n```sh\nmake\n```\n", "document"),
        ("a.log", WRAPPED, "text"),
        ("a.txt", "The van is due for its service on the first of May.\nnpm is slow.\n", "text"),
        ("a.txt", WRAPPED.lower(), "text"),
        ("a.txt", "Buy milk, eggs and something for Sunday lunch\ncall the vet\n", "text"),
        ("a.txt", "# Notes\n\nTea is at four.\n\nThe van is red.\n", "text"),
    ],
)
def test_plain_text_is_a_document_only_where_a_line_cannot_be_a_note(opened, name, text, format):
    source = opened(name, text)
    assert formats.format_of(source, None) == format
    assert "".join(piece for _, piece in source.pieces) == text


def walked(path):
    return [
        str(each.place.path) if isinstance(each, files.File) else (each.label, each.cause)
        for each in files.Walk().through(path)
    ]


@pytest.mark.parametrize("inside", ["", "vault/"])
def test_a_zip_names_its_files_as_the_folder_did(tmp_path, inside):
    (tmp_path / "vault" / "trips").mkdir(parents=True)
    (tmp_path / "vault" / "trips" / "café.md").write_text("x")
    (tmp_path / "vault" / "a.md").write_text("x")
    members = {f"{inside}trips\\cafe\u0301.md": "x", f"{inside}a.md": "x"}
    (tmp_path / "vault.zip").write_bytes(zipped(members))
    expected = ["vault/a.md", "vault/trips/café.md"]
    assert walked(tmp_path / "vault.zip") == walked(tmp_path / "vault") == expected


def test_nothing_outside_a_folder_or_a_zip_is_read(tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    (tmp_path / "private.md").write_text("x")
    (folder / "link.md").symlink_to(tmp_path / "private.md")
    (folder / "loop").symlink_to(tmp_path)
    (folder / "z.zip").write_bytes(zipped({"../up.md": "x", "/root.md": "x", "..\\w.md": "x"}))
    causes = [cause for _, cause in walked(folder)]
    assert ["link" in x for x in causes] == [True, True, False, False, False]
    assert all("leave its zip" in each for each in causes[2:])


def test_zips_are_read_within_limits(tmp_path, monkeypatch):
    def walk(content):
        (tmp_path / "a.zip").write_bytes(content)
        return walked(tmp_path / "a.zip")

    nested = zipped({"b.zip": zipped({"c.zip": zipped({"n.md": "x"})})})
    assert walk(nested) == ["a/b/c/n.md"]
    assert walk(zipped({"o.zip": nested})) == [("o.zip/b.zip/c.zip", "a zip nested over 3 deep")]
    assert "unusual method" in walk(zipped({"n.md": "x"}, zipfile.ZIP_BZIP2))[0][1]
    assert "cut short" in walk(nested[:-30])[0][1]
    monkeypatch.setattr(files, "UNPACKED_BYTES", 1500)
    half = zipped({"n.md": "x" * 800, "photo.png": "x" * 9000})
    assert "a/n.md" in walk(half)
    with pytest.raises(InvalidArgumentError, match="unpacks to over"):
        walk(zipped({"b.zip": half, "c.zip": half}))
    monkeypatch.setattr(files, "ZIPPED_FILES", 1)
    with pytest.raises(InvalidArgumentError, match="holds over"):
        walk(half)


def test_a_shared_licence_or_a_copy_beside_its_original_is_no_renamed_folder():
    def renamed(**folders):
        documents = [
            Document("", PurePosixPath(folder, name), text)
            for folder, texts in folders.items()
            for name, text in texts.items()
        ]
        return {str(now): str(then) for now, then in earlier_names(documents, stored).items()}

    old = {"licence.md": "Free to use.", "readme.md": "A shop."}
    stored = {PurePosixPath("old", name): [f"{name[:-3]}\n{text}"] for name, text in old.items()}
    assert renamed(new=old) == {f"new/{name}": f"old/{name}" for name in old}
    assert renamed(new=old | {"readme.md": "A farm."}) == {}
    assert renamed(new=old, old=old) == {}
