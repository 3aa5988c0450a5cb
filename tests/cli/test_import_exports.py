"""`ebbtide import` and `remember-conversation`, on what other products write."""

import io
import json
import sys

import pytest
from cli.exports import (
    as_chatgpt,
    as_claude,
    as_claude_code,
    at,
    gpt_chat,
    gpt_message,
    lines,
    messages,
    zipped,
)

from ebbtide import State, limits

TOKEN = "ghp_" + "a1" * 18
TURNS = [
    ("user", "I live in Bergen."),
    ("assistant", "Take an umbrella."),
    ("user", "Thanks!"),
    ("assistant", "Any time."),
]


@pytest.fixture
def load(ebbtide, tmp_path):
    def run(name, content, *options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return ebbtide("import", path, *options)

    return run


def transcript(memory):
    return [(each.source, each.text) for each in memory.list(states=[State.TRANSCRIPT])]


@pytest.mark.parametrize(
    "save", [as_chatgpt, as_claude, as_claude_code, lambda turns: json.dumps(messages(turns))]
)
def test_a_later_export_adds_only_its_new_turns(load, memory, save):
    def counts(ran):
        return ran.code, ran.json["turns_stored"], ran.json["turns_already_imported"]

    options = "--subject", "ana", "--json"
    assert counts(load("chats.json", save(TURNS[:2]), *options)) == (0, 2, 0)
    later = zipped({"inner.zip": zipped({"export/conversations-1.json": save(TURNS)})})
    assert counts(load("later.zip", later, *options)) == (0, 2, 2)
    assert counts(load("later.zip", later, *options)) == (0, 0, 4)
    assert transcript(memory) == TURNS
    [belief] = memory.list(subject="ana", states=[State.ACTIVE])
    assert "Bergen" in belief.text and belief.observation_count == 1


def test_undated_chats_that_open_alike_are_stored_once(load, memory):
    hello = ("user", "Hello")
    chats = [[hello], [hello, TURNS[1]], [hello, TURNS[3]], [TURNS[2]]]
    log = lines(*({"messages": messages(each)} for each in chats))
    load("log.jsonl", log)
    stored = transcript(memory)
    assert set(stored) == {hello, *TURNS[1:]}
    assert (load("log.jsonl", log).code, transcript(memory)) == (0, stored)


def test_an_export_is_stored_oldest_first_and_tells_what_it_skipped(load, memory):
    def chat(minutes, role, text):
        return json.dumps([gpt_chat(f"c{minutes}", gpt_message(role, [text], minutes))])

    export = {
        "conversations-000.json": chat(9000, "user", "I live in Graz now."),
        "conversations-001.json": chat(0, "user", "I live in Bergen."),
        "conversations-002.json": chat(5, "assistant", f"Use {TOKEN}"),
        "conversations-003.json": chat(6, "tool", "Done."),
        "user.json": '{"id": "u1", "email": "ana@example.com"}',
        "file-1.png": b"\x89PNG",
    }
    ran = load("export.zip", zipped(export))
    assert ran.code == 0
    assert [text for _, text in transcript(memory)] == [
        "I live in Bergen.",
        "Use [masked: GitHub token]",
        "I live in Graz now.",
    ]
    [belief] = memory.list(states=[State.ACTIVE])
    assert (belief.valid_from, belief.thread) == (at(9000), "c9000")
    assert belief.metadata == {"imported_from": "chatgpt", "title": "About c9000"}
    for part in ("3 turns of 3", "Masked 1", "tool calls", "user.json: no known", "png: an image"):
        assert part in ran.out


def test_a_turn_over_the_limit_is_stored_in_pieces(load, memory):
    text = "First" + " " * limits.TEXT_BYTES + "last"
    for _ in range(2):
        assert load("a.json", as_chatgpt([("assistant", text)])).code == 0
    assert transcript(memory) == [("assistant", "First"), ("assistant", "last")]


def test_mem0s_users_stay_apart_and_its_secrets_are_masked(load, memory):
    records = [
        {"id": "1", "memory": "Name is Ana", "user_id": "a", "created_at": at(0).isoformat()},
        {"id": "2", "memory": "Name is Bo", "user_id": "b", "created_at": at(1).isoformat()},
        {"id": "3", "memory": f"Has {TOKEN}", "agent_id": "ci", "metadata": {"keys": [TOKEN]}},
    ]
    assert load("a.json", json.dumps({"results": records}), "--json").json["masked"] == 2
    records[0]["updated_at"] = at(7).isoformat()
    again = load("b.jsonl", lines(*records), "--json")
    assert (again.code, again.json["already_imported"]) == (0, 3)
    assert [(each.subject, each.text, each.observation_count) for each in memory.list()] == [
        ("a", "Name is Ana", 1),
        ("b", "Name is Bo", 1),
        ("ci", "Has [masked: GitHub token]", 1),
    ]
    assert TOKEN not in "".join(memory.export())


def test_documents_keep_their_names_when_their_folder_is_moved_or_zipped(
    load, ebbtide, memory, tmp_path
):
    def counts(ran):
        kinds = "stored", "changed", "already_imported"
        return [ran.json[f"documents_{kind}"] for kind in kinds]

    files = {"a.md": "\n# Pump\n\nIt is\nred.", "b.md": "Oil it.", "sub/c.md": "Shut the gate."}
    for name, text in files.items():
        (tmp_path / "farm" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "farm" / name).write_text(text)
    assert counts(ebbtide("import", tmp_path / "farm", "--json")) == [3, 0, 0]
    assert counts(ebbtide("import", tmp_path / "farm" / "sub" / "c.md", "--json")) == [0, 0, 1]
    assert counts(load("backup.zip", zipped(files), "--json")) == [0, 0, 3]
    moved = (tmp_path / "farm").rename(tmp_path / "moved")
    (moved / "b.md").write_text("Oil it weekly.")
    assert counts(ebbtide("import", moved, "--json")) == [0, 1, 2]
    assert counts(load("shop/a.md", "Open at nine.", "--json")) == [1, 0, 0]
    assert counts(load("b.md", "Close at six.", "--json", "--name", "hours")) == [1, 0, 0]
    assert {each.source: (each.line, each.observation_count) for each in memory.list()} == {
        "farm/a.md": (4, 1),
        "farm/b.md": (1, 1),
        "farm/sub/c.md": (1, 1),
        "shop/a.md": (1, 1),
        "hours": (1, 1),
    }


def test_a_bad_file_in_a_folder_is_named_and_the_others_are_stored(ebbtide, memory, tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"n.txt": "Lost"})[:-9])
    (tmp_path / "b.csv").write_text("text,observed_at\nVan,03/04/2024\n")
    (tmp_path / "c.jsonl").write_text(lines({"name": "Ivo", "entityType": "person"}) + "{oops")
    ran = ebbtide("import", tmp_path, "--json")
    assert (ran.code, [each.text for each in memory.list()]) == (1, ["Ivo: person"])
    places = [(each["file"], each["line"]) for each in ran.json["errors"]]
    assert places == [("a.zip", 0), ("b.csv", 2), ("c.jsonl", 2)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xlsx", zipped({"xl/workbook.xml": ""}), "save each sheet as CSV"),
        ("a.csv", zipped({"xl/workbook.xml": ""}), "save each sheet as CSV"),
        ("a.docx", zipped({"word/document.xml": ""}), "office document"),
        ("download", b"%PDF-1.7\n1 0 obj\n", "a PDF"),
        ("chat.html", "<!DOCTYPE html>\n<p>Hi</p>", "a web page"),
        ("a.zip", zipped({"cat.jpg": "", "main.c": ""}), "cat.jpg: an image"),
        ("a.zip", zipped({}), "nothing to import"),
        ("package.json", '{"name": "x", "version": "1"}', "no text in name, version"),
        ("a.txt", "Who\tWhat\r\nAna\tTea\r\n".encode("utf-16"), "--text"),
    ],
    ids=range(9),
)
def test_an_unknown_file_is_refused_with_its_cause(load, memory, name, content, cause):
    ran = load(name, content)
    assert (ran.code, list(memory.list())) == (2, [])
    assert cause in ran.err and "encoding" not in ran.err


def test_remember_conversation_tells_what_became_of_each_fact(ebbtide, monkeypatch, tmp_path):
    def pipe(content, *options):
        stream = io.BufferedReader(io.BytesIO(json.dumps(content).encode()))
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
        return ebbtide("remember-conversation", "--thread", "t", *options)

    assert "Bergen" in pipe({"messages": messages(TURNS[:2])}).out
    longer = messages([*TURNS[:2], ("user", "I live in Graz now."), ("narrator", "The end.")])
    ran = pipe(longer, "--json")
    statuses = [each["status"] for each in ran.json["turns"]]
    assert (ran.code, statuses) == (1, ["known", "known", "stored", "refused"])
    assert "Bergen" in ran.json["turns"][2]["claims"][0]["retired"][0]["text"]
    (tmp_path / "a.json").write_text(as_chatgpt(TURNS))
    ran = ebbtide("remember-conversation", tmp_path / "a.json")
    assert ran.code == 2 and "ebbtide import" in ran.err
