"""Splits and stems text for keyword search. Notes and questions are read alike, in linear time.

The index holds what `terms` gives, so a change to that needs a migration that indexes again.
"""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import regex
from Stemmer import Stemmer

LONGEST_WORD = 80

# These scripts put no space between words, or none before a particle.
_UNSPACED = (
    r"[[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
    r"&&[\p{L}\p{M}]]"
)
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]"
# A point between digits belongs to the word, and so do the signs of C++ and C#.
_WORD = regex.compile(
    rf"(?V1)({_UNSPACED}++)"
    rf"|{_LETTER}++(?:(?<=\d)\.(?=\d){_LETTER}++)*+(?:(?<=\p{{L}})(?:\+\+|#)(?!\p{{L}}))?"
)
_JOINT = regex.compile(r"[-_./:=@#]+")
_CHARACTER = regex.compile(r"\X")
_MEANS_ALONE = regex.compile(r"^\p{Hangul}|\p{Han}")
_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_INVISIBLE = regex.compile(r"(?V1)[\p{Default_Ignorable_Code_Point}--\u200b]")
# Normalising sorts a run of marks in quadratic time, and no script stacks this many.
_EXCESS_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{8})[\p{M}\uff9e\uff9f]+")
# In other scripts a mark is a vowel, or makes another letter.
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{M}+|\u0301")
_STROKED = str.maketrans("\u0131øłđ", "iold")
_STEMMERS = {
    script: Stemmer(language, 0)
    for script, language in {
        "LATIN": "english",
        "CYRILLIC": "russian",
        "GREEK": "greek",
        "ARABIC": "arabic",
        "DEVANAGARI": "hindi",
        "TAMIL": "tamil",
    }.items()
}


def words(text: str) -> list[str]:
    """In order, without case or accents. Unspaced scripts give overlapping pairs of characters."""
    return [word for compound in compounds(text) for word in compound]


def compounds(text: str) -> list[list[str]]:
    """The words, with those that punctuation joins, as in "R02-M1" or "src/app", in one list."""
    folded = _fold(text)
    found: list[list[str]] = []
    end = None
    for match in _WORD.finditer(folded):
        if match[1]:
            found += [[pair] for pair in _pairs(match[1])]
        elif end is not None and _JOINT.fullmatch(folded, end, match.start()):
            found[-1].append(match[0][:LONGEST_WORD])
        else:
            found.append([match[0][:LONGEST_WORD]])
        end = None if match[1] else match.end()
    return found


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """The word's script chooses the language, since a few words are too few to tell it by."""
    stemmer = _STEMMERS.get(unicodedata.name(word[:1] or " ", "").partition(" ")[0])
    if stemmer is None or any(map(str.isdigit, word)):
        return word
    return str(stemmer.stemWord(word)) or word


def terms(text: str) -> list[str]:
    """The distinct stems of a text, and the larger and smaller units that it can be found by."""
    return list(dict.fromkeys(_terms(text)))


def _terms(text: str) -> Iterator[str]:
    for compound in compounds(text):
        stems = [stem(word) for word in compound]
        yield from stems
        yield from map(" ".join, pairwise(stems))
    if (parted := _HUMP.sub(" ", text)) != text:
        yield from map(stem, words(parted))
    if not text.isascii():
        for run in _WORD.findall(_fold(text)):
            yield from _MEANS_ALONE.findall(run)


def _fold(text: str) -> str:
    if not text.isascii():
        text = _EXCESS_MARKS.sub(r"\1", _INVISIBLE.sub("", text))
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
        text = unicodedata.normalize("NFC", text).translate(_STROKED)
    return _THOUSANDS.sub("", text.lower())


def _pairs(run: str) -> list[str]:
    characters = _CHARACTER.findall(run)
    return [first + second for first, second in pairwise(characters)] or characters
