"""The entities that a memory names. They follow from its own fields alone, so a commit keeps them.

The graph holds what `namings` gives, so a change to that needs a migration that names again.
"""

import hashlib
import json
from dataclasses import dataclass, replace
from itertools import pairwise, permutations

import regex

from ebbtide_graph.records import Kind, Memory
from ebbtide_graph.words import compounds

MOST_NAMES = 100
MOST_WORDS = 10
LONGEST_NAME = 120

Span = tuple[int, int]

_TITLES = frozenset({"mr", "mrs", "ms", "miss", "dr", "prof", "professor", "sir"})
_POSSESSIVE = regex.compile(r"(?i)['\u2019]s\b")
_EDGES = regex.compile(r"^[\s,;:\"'\u201c\u2018(]+|(?:['\u2019]s)?[\s,;:\"'\u201d\u2019]*$")
_TOKEN = regex.compile(r"\w++(?:[-.@]\w++)*+")
_IDENTIFIER = regex.compile(r"\p{L}.*[_@].|\p{L}{2}.*\d|\p{L}.*-.*\d")
# "Our Mutual Friend" is a title, so the role is in lower case.
_RELATIVE = regex.compile(r"(?i:my|our|(the user['\u2019]s))((?: \p{Ll}[\p{L}-]*+)++)")
_SOMEONE_ELSES = regex.compile(r"(?i:his|her|their|your) \p{Ll}")
_CLOSES = r"\s*(?:[,.;!)]|$)"
# What stands between a relative and her name, and what must follow, if they are one person.
_RELATIVE_THEN_NAME = (
    (regex.compile(r" | is (?:called|named) |['\u2019]s name is "), regex.compile(r"")),
    (regex.compile(r", | \("), regex.compile(_CLOSES)),
)
_NAME_THEN_RELATIVE = ((regex.compile(r" is |, | \("), regex.compile(_CLOSES)),)


@dataclass(frozen=True, slots=True, kw_only=True)
class Naming:
    key: str
    # As the note writes it.
    name: str
    # It is the first name of a claim, and so most likely what the claim is about.
    leads: bool
    # Another key, which the note shows to be the same thing or a different one.
    twin: str | None = None
    is_same: bool = False


def key_words(text: str) -> list[str]:
    """Without case, accents or possessives. "db-1" is one word, so "db" is no short form of it."""
    return ["-".join(each) for each in compounds(_POSSESSIVE.sub("", text))]


def key_of(name: str) -> str:
    """Mr and Mrs Latham differ by their titles alone, so a title goes only before a full name."""
    words = key_words(name)
    if (len(words) > 1 and words[0] == "the") or (len(words) > 2 and words[0] in _TITLES):
        del words[0]
    return " ".join(words)


def relative_key(name: str, subject: str | None, speaker: str | None) -> str | None:
    """The key of "my sister" in someone's mouth. With None for either, how such keys begin."""
    if not (found := _RELATIVE.fullmatch(name)):
        return None
    # A note with no source, and an agent's note about "the user", speak for the user.
    if found[1] or (speaker or "").casefold() == "user":
        speaker = ""
    owner = [] if subject is None else [subject] if speaker is None else [subject, speaker]
    marks = (hashlib.blake2b(each.encode(), digest_size=8).hexdigest() for each in owner)
    return "\t".join([f"my {key_of(found[2])}", *marks, ""])


def is_relative(key: str) -> bool:
    return "\t" in key


def namings(memory: Memory) -> list[Naming]:
    if not memory.reading or memory.kind in (Kind.TURN, Kind.ABSTRACTION):
        return []
    text, reading = memory.judged_text, json.loads(memory.reading)
    claims = [(a, b) for a, b, kind in reading["claims"] if kind != "log"]
    if reading.get("may_be_state"):
        claims = [(a, b) for a, b, _ in reading["claims"]]
    spans = _spans(text, reading.get("names", ())[:MOST_NAMES]) if claims else []
    is_labelled = bool(spans) and spans[0][0] == 0 and text.startswith(": ", spans[0][1])
    speaker = text[: spans[0][1]] if is_labelled and not memory.source else memory.source
    keys = {
        (a, b): relative_key(text[a:b], memory.subject, speaker) or key_of(text[a:b])
        for a, b in spans
    }
    found: dict[str, Naming] = {}
    for start, end in claims:
        inside = [each for each in spans if start <= each[0] < end]
        twins = _twins(text, {each: keys[each] for each in inside})
        for span in inside:
            key = keys[span]
            leads = span == inside[0] or twins.get(key) == (keys[inside[0]], True)
            first = found.setdefault(key, Naming(key=key, name=text[slice(*span)], leads=leads))
            twin, is_same = twins.get(key, (first.twin, first.is_same))
            found[key] = replace(first, leads=first.leads or leads, twin=twin, is_same=is_same)
    return list(found.values())


def _spans(text: str, tagged: list[Span]) -> list[Span]:
    """Code tells where an identifier begins and ends better than the reader does."""
    spans = [part for start, end in tagged for part in _parts(text, int(start), int(end))]
    for token in _TOKEN.finditer(text):
        start, end = token.span()
        if len(spans) < MOST_NAMES and _IDENTIFIER.match(token[0][:LONGEST_NAME]):
            spans = [(a, b) for a, b in spans if not start <= a < b <= end]
            if not any(a < end and start < b for a, b in spans):
                spans.append((start, end))
    return sorted(
        (a, b)
        for a, b in spans
        if b - a <= LONGEST_NAME and 0 < len(key_words(text[a:b])) <= MOST_WORDS
    )


def _parts(text: str, start: int, end: int) -> list[Span]:
    """The reader may run "my sister Ines" together. Whose "her mum" is, the note does not say."""
    tagged = text[start:end]
    name = _EDGES.sub("", tagged) if len(tagged) <= LONGEST_NAME else ""
    if not name or _SOMEONE_ELSES.match(name):
        return []
    start += tagged.index(name)
    if (relative := _RELATIVE.match(name)) and name[relative.end() :].startswith(" "):
        middle = start + relative.end()
        return [(start, middle), (middle + 1, start + len(name))]
    return [(start, start + len(name))]


def _twins(text: str, keys: dict[Span, str]) -> dict[str, tuple[str, bool]]:
    """Within one claim, "Solvex" and "Solvex Marine" are two things, and "my sister Ines" one."""
    twins = {
        long: (short, False)
        for long, short in permutations(keys.values(), 2)
        if long.startswith(f"{short} ")
    }
    for (one, first), (other, second) in pairwise(keys.items()):
        joints = _RELATIVE_THEN_NAME if is_relative(first) else _NAME_THEN_RELATIVE
        if is_relative(first) != is_relative(second) and any(
            between.fullmatch(text, one[1], other[0]) and after.match(text, other[1])
            for between, after in joints
        ):
            twins |= {first: (second, True), second: (first, True)}
    return twins
