"""Which names stand for one entity. It is decided at each read, so a join can come apart again."""

from collections.abc import Iterable
from itertools import accumulate, pairwise

import regex

from ebbtide.reading.wording import FUNCTION_WORDS
from ebbtide_graph.entities.lookups import Belief, Known
from ebbtide_graph.entities.names import is_relative, key_of, key_words, relative_key

# "Doreen's Café" and "Paris, Texas" are not Doreen and Paris.
_BREAK = regex.compile(r"['\u2019]s\b|&|,(?! (?i:inc|ltd|llc)\b)")
# Nor is "Apollo 11" Apollo, or a son his father.
_SETS_APART = regex.compile(r".*\d.*|[ivx]+|jr|sr")


def forms_of(key: str, known: Known) -> list[str]:
    """The key and the shorter and longer ones that can mean nothing else, the shortest first."""
    if is_relative(key):
        return [key]
    *shorter, _ = accumulate(key.split(" "), lambda start, word: f"{start} {word}")
    shorter = [each for each in shorter if each in known.names and key in _fuller(each, known)]
    return [*shorter, key, *_fuller(key, known)]


def keys_of_entity(key: str, known: Known) -> list[str]:
    """With the other way of speaking of a person: "my sister" for Ines, and Ines for her."""
    if is_relative(key):
        people = {tuple(forms_of(each, known)) for each in same_as([key], known)}
        return [key, *people.pop()] if len(people) == 1 else [key]
    forms = forms_of(key, known)
    # If "my manager" was ever someone else, not all that was said of "my manager" is about her.
    relatives = [
        each
        for each in same_as(forms, known)
        if all(twin.key in forms for twin in known.twins.get(each, ()))
    ]
    return [*relatives, *forms]


def same_as(keys: Iterable[str], known: Known) -> list[str]:
    twins = (twin for key in keys for twin in known.twins.get(key, ()))
    return sorted({each.key for each in twins if each.is_same and each.holds})


def namesakes(key: str, known: Known) -> list[str]:
    """The entities that the key might also mean."""
    others = same_as([key], known) if is_relative(key) else known.longer.get(key, [])
    joined = keys_of_entity(key, known)
    return [x for x in others if x in known.names and x not in joined and not is_relative(x)]


def is_named_by(belief: Belief, key: str, name: str) -> bool:
    """Also where the reader missed the name, unless the words are part of another or of none."""
    if any(each.key == key for each in belief.names):
        return True
    words = f" {key_of(name)} "
    if words not in f" {' '.join(key_words(belief.text))} " or key in FUNCTION_WORDS:
        return False
    if is_relative(key):
        return relative_key(name, belief.subject, belief.source) == key
    if any(words in f" {each.key} " for each in belief.names):
        return False
    return is_written_as_a_name(name, belief.text)


def is_written_as_a_name(name: str, text: str) -> bool:
    """ "The bill" is not Bill, in a text that uses capitals."""
    last = name.split()[-1]
    return last.islower() or text.islower() or last.rstrip(".") in text


def _fuller(key: str, known: Known) -> list[str]:
    apart = {each.key for each in known.twins.get(key, ()) if not each.is_same}
    longer = [
        each
        for each in sorted(known.longer.get(key, ()), key=len)
        if not (is_relative(each) or each in apart or _breaks_after(key, known.names[each]))
    ]
    added = longer[-1][len(key) :].split() if longer else []
    is_plain = not any(each in FUNCTION_WORDS or _SETS_APART.fullmatch(each) for each in added)
    is_one_name = all(long.startswith(f"{short} ") for short, long in pairwise(longer))
    return longer if is_plain and is_one_name else []


def _breaks_after(key: str, name: str) -> bool:
    return any(len(key_of(name[: each.start()])) >= len(key) for each in _BREAK.finditer(name))
