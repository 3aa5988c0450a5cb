"""Reads a note's surface: its sentences, its speaker's label and the words that give its topic."""

import re
from itertools import pairwise

import sentencex

from ebbtide_graph.words import stem, words

_FUNCTION_WORDS = """a about after again all also am an and any are as at be because been before
    being both but by can could did do does each every for from had has have he her here him his how
    i if in into is it its may me might more most much must my no nor not now of off on only or
    other our out over own she should so some still such than that the their them then there these
    they this those to too under until up us very was we were what when where which while who why
    will with would you your s t d m ll re ve don doesn didn isn aren wasn won"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())

_POINTING_WORDS = frozenset({"he", "she", "it", "they", "his", "her", "its", "their", "this"})
_SPEAKER_LABEL = re.compile(r"[A-Z][a-z]{1,30}(?: [A-Z][a-z]{1,30})?: ")


def telling_words(text: str) -> set[str]:
    """The words by which a text could be recognised in another."""
    return set(words(text)) - FUNCTION_WORDS


def topic_words(text: str) -> set[str]:
    """Stems of the words that say what a text is about."""
    return set(map(stem, telling_words(text)))


def speaker_label(text: str) -> str:
    """The "Ana: " with which a line of a transcript opens, or nothing."""
    return label[0] if (label := _SPEAKER_LABEL.match(text)) else ""


def opens_by_pointing(text: str) -> bool:
    """Whether its subject is something that was named before it."""
    return not _POINTING_WORDS.isdisjoint(words(text[:20])[:1])


def points(text: str) -> bool:
    """Whether it speaks anywhere of something that was named before it."""
    return not (_POINTING_WORDS | {"him", "them", "that", "there"}).isdisjoint(words(text))


def sentence_ends(text: str) -> list[int]:
    """The position after each sentence. A line break ends one too."""
    ends, position = [], 0
    for line in text.splitlines(keepends=True):
        found = sentencex.get_sentence_boundaries("en", line)
        ends += [position + each["end_index"] for each in found[:-1]]
        position += len(line)
        ends.append(position)
    return ends


def sentences(text: str) -> list[str]:
    """Each keeps the note's speaker label, since that says whose sentence it is."""
    label = speaker_label(text)
    body = text.removeprefix(label)
    parts = (body[start:end].strip() for start, end in pairwise([0, *sentence_ends(body)]))
    return [label + part for part in parts if part] or [text]
