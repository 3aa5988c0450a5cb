"""How a document is cut, and which piece of one version continues which of the last."""

from datetime import UTC, datetime
from random import Random

import pytest

from ebbtide.ingest.rules.versions import match
from ebbtide.limits import TEXT_BYTES
from ebbtide.reading.documents import read_document

GUIDE = """\
# Kiln

The kiln is in
the yard.

## Firing

Mind the heat. Never do these:

- Open the lid
  - not even a crack
- Leave it alone

```sh
# warm up

fire --slow [[ -f x ]]
```

| Cone | Heat |
|---|---|
| 6 | 1222 |

***

Glazes
------

1. Ask [[Ines Roth|Ines]] or [[Omar]], and see `[[raw]]`.

### Still to write
"""


def pieces(text, name="notes/kiln.md"):
    return read_document(text, name).pieces


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_markdown_is_cut_at_headings_paragraphs_and_items(line_end):
    found = pieces("\ufeff" + GUIDE.replace("\n", line_end))
    assert [(each.line, each.section, each.body) for each in found] == [
        (3, "Kiln", "The kiln is in\nthe yard."),
        (8, "Kiln > Firing", "Mind the heat. Never do these:"),
        (10, "Kiln > Firing", "Never do these:\nOpen the lid\n- not even a crack"),
        (12, "Kiln > Firing", "Never do these:\nLeave it alone"),
        (14, "Kiln > Firing", "```sh\n# warm up\n\nfire --slow [[ -f x ]]\n```"),
        (20, "Kiln > Firing", "| Cone | Heat |\n|---|---|\n| 6 | 1222 |"),
        (29, "Kiln > Glazes", "1. Ask Ines (Ines Roth) or Omar, and see `[[raw]]`."),
        (31, "Kiln > Glazes > Still to write", ""),
    ]


def test_a_second_title_does_not_stand_under_the_first():
    found = pieces("Read on.\n# Staging\nPort 1.\n# Live\n## Web\nPort 2.")
    assert [each.section for each in found] == ["Staging", "Staging", "Live > Web"]


def test_front_matter_gives_a_date_and_tags_and_the_file_a_title():
    text = "---\ncreated: 2024-03-01\ntags: [people, '#maths']\n---\nBorn in 1815."
    document = read_document(text, "People/Ada Lovelace.md")
    assert document.front.date == datetime(2024, 3, 1, tzinfo=UTC)
    assert document.front.tags == ("people", "maths")
    assert [(each.line, each.text) for each in document.pieces] == [
        (2, "Ada Lovelace\ncreated: 2024-03-01\ntags: [people, '#maths']"),
        (5, "Ada Lovelace\nBorn in 1815."),
    ]


@pytest.mark.parametrize(
    "block",
    ["date: {{today}}\nx: a: b", "date: 2024-13-45", "x: " + "[" * 600, 'title: "\\ud800"', "Hi"],
    ids=["template", "no date", "deep", "surrogate", "no mapping"],
)
def test_odd_front_matter_loses_nothing(block):
    text = "\n".join(each.text for each in pieces(f"---\n{block}\n---\nClay is heavy."))
    assert block.encode() in text.encode()
    assert "Clay is heavy." in text


def test_a_masked_key_leaves_later_lines_their_numbers():
    edge = "-----{} PRIVATE KEY-----".format
    document = read_document(f"{edge('BEGIN')}\n{'aB3' * 20}\n{edge('END')}\n\nAfter.", "k")
    assert document.masked == 1
    assert [(x.line, x.body) for x in document.pieces] == [
        (1, "[masked: private key]"),
        (5, "After."),
    ]


def test_the_reader_gets_wrapped_lines_joined_and_short_lines_apart():
    long = "The kiln in the yard is fired on the first Monday of each"
    [piece] = pieces(f"{long}\nmonth.\nBring gloves")
    assert piece.unwrapped == f"kiln\n{long} month.\nBring gloves"


ROWS = [f"| pot {number} | é{number * 7} |" for number in range(8000)]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(["```", *ROWS, "```"]),
        "```\n" + "字" * 60_000 + "\n```",
        "x" * 70_000,
        " ".join(f"Pot {number} is dry." for number in range(3000)),
        "> " * 3000 + "deep",
    ],
    ids=["code", "one line of code", "one word", "prose", "nested"],
)
def test_what_is_too_long_for_a_note_comes_in_parts_that_lose_nothing(text):
    found = pieces(text)
    assert len(found) > 1
    assert all(len(each.text.encode()) <= TEXT_BYTES for each in found)
    assert "".join("".join(each.body for each in found).split()) == "".join(text.split())


def test_each_part_of_a_long_table_has_its_header_and_its_own_line():
    lines = ["| Pot | Mark |", "|---|---|", *ROWS]
    _, *later = pieces("\n".join(lines))
    assert later
    for each in later:
        assert each.body.split("\n")[:3] == [*lines[:2], lines[each.line - 1]]


def test_an_edit_to_a_long_paragraph_changes_few_of_its_parts():
    sentences = [f"Pot {number} is dry." for number in range(1000)]
    old, new = pieces(" ".join(sentences)), pieces(" ".join(["All is well.", *sentences]))
    assert len(new) - len(match(old, new).unchanged) <= 2 < len(new) / 5


def test_no_word_is_lost_from_any_mix_of_markup():
    random = Random(4)
    marks = ["", "", "# ", "### ", "- ", "  - ", "1. ", "> ", "    ", "| ", "[x]: ", "<div>"]
    bare = ["", "", "```", "---", "===", "|---|", "-", "#"]
    for _ in range(500):
        lines = [
            random.choice(bare)
            if random.random() < 0.4
            else f"{random.choice(marks)}w{number}w{random.choice(['', ':', '. Go:'])}"
            for number in range(10)
        ]
        kept = "\n".join(each.text for each in pieces("\n".join(lines)))
        assert all(f"w{n}w" in kept for n, line in enumerate(lines) if "w" in line), lines


@pytest.mark.parametrize(
    ("old", "new", "unchanged", "changed"),
    [
        ("Oak.\n\nElm.", "Elm.\n\nAsh.\n\nOak.", {0: 1, 2: 0}, {}),
        ("Oak and\nelm.", "Oak\nand elm.", {0: 0}, {}),
        ("```\nif a:\n b\n```", "```\nif a:\nb\n```", {}, {0: 0}),
        ("## A\nTBD\n## B\nTBD", "## A\nOak.\n## B\nTBD", {1: 1}, {0: 0}),
        ("## A\nOak.\n\nElm.\n## B\nAsh.", "## A\nOak.\n## B\nAsh.\n\nElm.", {0: 0, 1: 2}, {2: 1}),
        ("- The port is 80\n- Tea at 4", "- Tea at 5\n- New\n- The port is 90", {}, {0: 1, 2: 0}),
        ("Oak.\n\nElm.\n\nAsh.", "Oak.\n\nYew.", {0: 0}, {}),
    ],
    ids=["moved", "wrapped", "indented", "twins", "other heading", "edited", "unclear"],
)
def test_pieces_are_matched_across_versions(old, new, unchanged, changed):
    matching = match(pieces(old), pieces(new))
    assert (matching.unchanged, matching.changed) == (unchanged, changed)
