"""Reads a note's surface: its words, sentences, speaker and language."""

import re
from collections.abc import Callable


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = _word_set(
    """a about after again all also am an and any are as at be because been before being both but
    by can could did do does each every for from had has have he her here him his how i if in into
    is it its may me might more most much must my no nor not now of off on only or other our out
    over own she should so some still such than that the their them then there these they this
    those to too under until up us very was we were what when where which while who why will with
    would you your s t d m ll re ve don doesn didn isn aren wasn won"""
)
_SMALL_TALK = _word_set(
    """absolutely actually agree amazing anyway awesome bye cheers cool definitely enough exactly
    fair fascinating funny fyi glad goes good got great ha haha hello help helpful helps hey hi
    honestly hope idea interesting just keep know lately let lol makes mention mind nice note oh ok
    okay please point pretty quick quite really right sense soon sorry sounds speaking sure talk
    thank thanks thing things think thought totally true user way well wow yeah yes"""
)
# Common words of other languages written in Latin letters, less any that English also has.
_FOREIGN_WORDS = _word_set(
    """der das ist und nicht ein eine ich wir sind mit auf für im dem den wird auch zu ist le les
    est et une des du je nous pas sont dans avec sur au la el los las es está una un por
    en de que y del mi yo se il di è che sono della gli io os uma não em da é eu meu het een
    niet ik zijn op och är ett inte jag bor att på og er ikke jeg det jest nie się na w z jsem
    bir ve bu için değil yang dan ini itu tidak saya adalah ja ei ole az egy nem este și nu là
    của không ng mga ang ni ya kwa"""
)
_ALSO_FOREIGN = _word_set("a am an as d do i in m me no on s so t to ve")

_WORD = re.compile(r"[^\W_]+")
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z]\.)(?<!\b[ap]\.m\.)(?<!\b(?:Mr|Ms|Dr|St|Mt|Jr|No|vs|Co)\.)"
    r"(?<!\b(?:Mrs|Inc|Ltd|e\.g|i\.e|etc)\.)(?<!\bProf\.)(?<=[.!?])\s+|(?<!\s)\s*\n\s*"
)
_CLAUSE_BREAK = re.compile(
    r"[,;.!] |\n| [-&+/\u2013\u2014] |\b(and|but|while|with|who|which|plus)\b"
)
_CHANGE = re.compile(
    r"\b(no longer|any ?more|used to|instead|now(adays)?|these days|from now|turns out|correction"
    r"|(switch|mov|chang|replac|renam|reschedul|updat|cancell?|stopp|dropp|finish|remov|clos)ed"
    r"|quit|sold|left|gave up|given up|took over|gone off|lost interest)\b",
    re.IGNORECASE,
)
_CONJUNCTION = re.compile(r"; | (?:and|but|while|plus|&) ")
_SPEAKER = re.compile(r"([A-Z][a-z]{1,40}(?: [A-Z][a-z]{1,40})?): ")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|ies|es|s|e|y)$")


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def stem(word: str) -> str:
    return _ENDING.sub("", word)[:7] if word.isalpha() else word


def topic_words(text: str) -> set[str]:
    """Stems of the words that say what a text is about."""
    return {stem(w) for w in words(text) if w not in FUNCTION_WORDS and w not in _SMALL_TALK}


def sentences(text: str) -> list[str]:
    """Each keeps the note's "Name: " opening, since it says whose sentence this is."""
    opening = speaker[0] if (speaker := _SPEAKER.match(text)) else ""
    parts = _SENTENCE_END.split(text.removeprefix(opening).strip())
    return [opening + part for part in parts if topic_words(part)] or [text]


def statements(text: str) -> list[str]:
    return [sentence for sentence in sentences(text) if not sentence.endswith("?")]


def leaves_a_fact_standing(earlier: str, later: str) -> bool:
    """Whether the earlier note has several parts, of which the later may replace only some."""
    unrepeated = set(statements(earlier)) - set(sentences(later))
    if len(unrepeated) != 1:
        return bool(unrepeated)
    parts = [topic_words(part) for part in _CONJUNCTION.split(unrepeated.pop())]
    parts = [part for part in parts if part]
    if len(parts) < 2:
        return False
    mentioned = topic_words(later) - set.intersection(*parts)
    return any(part.isdisjoint(mentioned) for part in parts)


def tells_of_change(text: str) -> bool:
    return bool(_CHANGE.search(text))


def has_several_clauses(text: str) -> bool:
    return bool(_CLAUSE_BREAK.search(text))


def is_english(text: str, is_known_word: Callable[[str], bool]) -> bool:
    """Names say nothing of a note's language, so capitalised words count only at its start."""
    letters = [letter for letter in text if letter.isalpha()]
    if not letters or sum(letter > "\u024f" for letter in letters) > 0.3 * len(letters):
        return False
    found = re.findall(r"(?<![\w./-])[^\W\d_]+(?![\w/-]|\.\w)", text)
    plain = [
        word.casefold()
        for at, word in enumerate(found)
        if (at == 0 or word.islower() or word == "I") and not _joins_a_name(found, at)
    ]
    english = sum(word in FUNCTION_WORDS for word in plain)
    foreign = sum(word in _FOREIGN_WORDS for word in plain)
    ordinary = [word for word in plain[1:] if len(word) > 2 and word not in FUNCTION_WORDS]
    unknown = sum(not is_known_word(word) for word in ordinary)
    if foreign and foreign + min(unknown, 1) > english:
        return False
    plainly_english = any(word in FUNCTION_WORDS - _ALSO_FOREIGN for word in plain)
    return plainly_english or unknown <= len(ordinary) / 2


def _joins_a_name(found: list[str], at: int) -> bool:
    return (
        0 < at < len(found) - 1
        and found[at] in {"de", "van", "der", "da", "di", "del", "du", "la", "le", "el", "y"}
        and found[at + 1].istitle()
    )
