"""Cuts Markdown or plain text into pieces, each of which can be understood alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from textwrap import dedent
from zlib import crc32

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ebbtide.reading.front_matter import FrontMatter, front_matter
from ebbtide.reading.secrets import masked
from ebbtide.reading.wording import sentence_ends

LONGEST_HEADING = 120
LONGEST_LEAD_IN = 300
# In bytes. A block leaves room in a note for its headings, its lead-in and a table's header.
LONGEST_PROSE = 2_000
LONGEST_BLOCK = 56_000
LONGEST_HEADER = 2_000

# Only blocks matter here. Without its rule, a link's definition stays as a paragraph.
_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
_PARSER.disable(["inline", "reference"])
_LISTS = ("bullet_list_open", "ordered_list_open")
_CODE = ("fence", "code_block")
_TAKE_A_LEAD_IN = (*_LISTS, *_CODE, "table_open", "blockquote_open")
_BULLET = re.compile(r"\A([ \t]*)[-+*](?=\s|\Z)")
# The first branch passes over code.
_WIKI_LINK = re.compile(r"`[^`]*`|!?\[\[(?=\S)([^\[\]\n`]{1,200})\]\](?!\()")
# After a full line, and before one that starts no item, row or quotation.
_WRAP = re.compile(r"\n(?<=[^\n]{50}\n)(?![ \t]*+(?:[-+*] |\d{1,9}[.)] |[|>\n]))")
_EXTENSION = re.compile(r"\.[A-Za-z]{1,8}\Z")


@dataclass(frozen=True, slots=True, kw_only=True)
class Piece:
    # Its headings, the outermost first, as in "Setup > Ports".
    section: str
    body: str
    # Counted from 1.
    line: int
    # White space matters in it.
    has_code: bool = False

    @property
    def text(self) -> str:
        return f"{self.section}\n{self.body}".strip()

    @property
    def unwrapped(self) -> str:
        """The text for the reader, which ends a sentence at each line break. Positions stay."""
        body = self.body if self.has_code else _WRAP.sub(" ", self.body)
        return f"{self.section}\n{body}".strip()


@dataclass(frozen=True, slots=True)
class Document:
    pieces: list[Piece]
    front: FrontMatter
    masked: int


@dataclass(slots=True)
class _Block:
    kind: str
    body: str
    # How many lines come before it.
    start: int
    # The list that an item belongs to, or else the block itself.
    outer: Token
    has_code: bool = False


def read_document(text: str, name: str) -> Document:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    text, count = masked(text, keep_lines=True)
    front = front_matter(text)
    lines = [""] * front.lines + text.split("\n")[front.lines :]
    blocks = [each for each in _blocks(_PARSER.parse("\n".join(lines)), lines) if each.body]
    first = next((each for each in blocks if each.kind == "heading_open"), None)
    own_title = first.body if first and first.outer.tag == "h1" else ""
    # A note in a wiki often names its subject only in the name of its file.
    file_title = _EXTENSION.sub("", name.replace("\\", "/").rpartition("/")[2])
    title = _heading(front.title) or _heading(own_title) or _heading(file_title) or _heading(name)
    pieces = [Piece(section=title, body=_unlinked(front.text), line=2)] if front.text else []
    # A document's own title is one of its headings, which the next of that level replaces.
    headings = {"h1" if own_title and not front.title else "h0": title}
    return Document([*pieces, *_pieces(blocks, headings)], front, count)


def _blocks(tokens: Sequence[Token], lines: Sequence[str]) -> list[_Block]:
    """The outermost blocks, with each list's items in its place."""
    blocks: list[_Block] = []
    for at, token in enumerate(tokens):
        if not token.map:
            continue
        if token.level == 0:
            outer = token
        is_item = token.level == 1 and outer.type in _LISTS
        if is_item or (token.level == 0 and token.type not in _LISTS):
            start, end = token.map
            is_heading = token.type == "heading_open"
            source = tokens[at + 1].content if is_heading else "\n".join(lines[start:end])
            blocks.append(_Block(token.type, _body(source, outer.type), start, outer))
        if token.type in _CODE:
            blocks[-1].has_code = True
    return blocks


def _pieces(blocks: Sequence[_Block], headings: dict[str, str]) -> Iterator[Piece]:
    [section], lead_in = headings.values(), ""
    for block, following in pairwise([*blocks, None]):
        assert block
        body = block.body
        if block.kind == "heading_open":
            level = block.outer.tag
            headings = {each: text for each, text in headings.items() if each < level}
            headings[level] = _heading(body)
            section = " > ".join(dict.fromkeys(headings.values()))
            is_bare = not following or (
                following.kind == block.kind and following.outer.tag <= level
            )
            if len(body) <= LONGEST_HEADING:
                body = ""
                # Its words would otherwise be in no piece.
                if is_bare:
                    yield Piece(section=section, body="", line=block.start + 1)
        introduces = following and following.outer.type in _TAKE_A_LEAD_IN
        next_lead_in = _lead_in(body) if introduces and block.kind == "paragraph_open" else ""
        # A paragraph that is all lead-in lives on in the pieces that it introduces.
        if next_lead_in != " ".join(body.split()):
            for offset, part in _parts(body, block):
                yield Piece(
                    section=section,
                    body=f"{lead_in}\n{part}" if lead_in else part,
                    line=block.start + offset + 1,
                    has_code=block.has_code,
                )
        if not following or following.outer is not block.outer:
            lead_in = next_lead_in


def _body(text: str, kind: str) -> str:
    if kind == "hr":
        return ""
    if kind in _CODE:
        return text.rstrip()
    if kind == "bullet_list_open":
        text = dedent(_BULLET.sub(r"\1 ", text))
    return _unlinked(text.strip())


def _heading(text: str) -> str:
    # YAML's escapes can make half of a surrogate pair.
    text = _unlinked(text).encode(errors="replace").decode()
    return " ".join(text.split())[:LONGEST_HEADING].rstrip()


def _lead_in(paragraph: str) -> str:
    """After "Never do these:", an item alone would say the opposite."""
    if not paragraph.rstrip("*_").endswith((":", "\uff1a")):
        return ""
    text = " ".join(paragraph.split())
    sentence = text[[0, *sentence_ends(text)][-2] :].strip()
    return sentence[-LONGEST_LEAD_IN:]


def _unlinked(text: str) -> str:
    """A wiki link becomes its words: [[Ada Lovelace|Ada]] is "Ada (Ada Lovelace)"."""

    def words(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        target, _, alias = found[1].replace("\\|", "|").partition("|")
        return f"{alias} ({target})" if alias and alias != target else target

    return _WIKI_LINK.sub(words, text)


def _parts(body: str, block: _Block) -> Iterator[tuple[int, str]]:
    """The body, in parts if it is too long, each after the number of lines that precede it."""
    is_prose = not block.has_code and block.kind not in ("table_open", "html_block")
    most = LONGEST_PROSE if is_prose else LONGEST_BLOCK
    if len(body.encode()) <= most:
        yield 0, body
        return
    units = body.splitlines(keepends=True)
    header = "".join(units[:2]) if block.kind == "table_open" else ""
    if len(header.encode()) > LONGEST_HEADER:
        header = ""
    if is_prose:
        ends = sentence_ends(_WRAP.sub(" ", body))
        units = [body[start:end] for start, end in pairwise([0, *ends])]
    offset = 0
    for run in _runs([part for each in units for part in _fitted(each, most)], most):
        if text := run.strip() if is_prose else run.strip("\n").rstrip():
            blank_lines = run[: run.index(text)].count("\n")
            yield offset + blank_lines, (header if offset else "") + text
        offset += run.count("\n")


def _fitted(unit: str, most: int) -> Iterator[str]:
    """A unit that is too long by itself is cut between lines, or words, or else anywhere."""
    start = 0
    while len((rest := unit[start : start + most + 1]).encode()) > most:
        rest = rest.encode()[:most].decode(errors="ignore")
        length = rest.rfind("\n") + 1 or rest.rfind(" ") + 1 or len(rest)
        yield rest[:length]
        start += length
    yield rest


def _runs(units: Sequence[str], most: int) -> Iterator[str]:
    """A unit's own words decide whether a run ends with it, so an edit moves few of the cuts."""
    run: list[str] = []
    size = 0
    for unit in units:
        length = len(unit.encode())
        if size + length > most:
            yield "".join(run)
            run, size = [], 0
        run.append(unit)
        size += length
        words = " ".join(unit.split()).encode()
        if size > most // 10 and crc32(words) % most < 4 * len(words):
            yield "".join(run)
            run, size = [], 0
    yield "".join(run)
