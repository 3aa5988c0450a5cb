"""Varies the labelled pairs afresh for each epoch, and derives pairs whose label follows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from .labelled import Pair

# Known not to be a repeat; whether it conflicts is left to the other rows.
DIFFERENT = "different"

_SYMMETRIC_KINDS = {
    *("value", "number", "antonym", "role_swap", "negation", "many_valued", "related"),
    *("other_subject", "other_attribute", "other_id", "other_event", "other_scope"),
    *("detail", "past", "plan"),
}
_SPEAKERS = ("Ines", "Tobias", "Priya", "Kwame", "Mei", "Oskar", "Farah", "Lucia", "Dev", "Hal")
_OPENERS = (
    *("By the way, ", "Oh, and ", "FYI, ", "Quick note: ", "Just so you know, ", "Right, so "),
    *("That makes sense. ", "Thanks, that helps! ", "Good point. ", "Ha, fair enough! "),
    *("Before I forget, ", "On another topic, ", "Hello again! ", "Okay, got it. Anyway, "),
    *("That reminds me, ", "While we're on the subject, ", "Interesting! You know, "),
)
_CLOSERS = (
    *(" Any thoughts?", " Thanks!", " Can you keep that in mind?", " What would you suggest?"),
    *(" Just thought I'd mention it.", " Anyway, talk soon.", " Hope that helps."),
    *(" Do you have any advice?", " Funny how that goes.", " Let me know what you think."),
)
_FIRST_PERSON = re.compile(r"\b(I|[Mm]y)\b")
_COMMON_OPENING = re.compile(r"^(The|A|An|My|Our|We|It|There|This|That|All|No|In|On|At)\b")
_NAME = re.compile(r"(?<=[\w,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*")
_CAPITALISED = re.compile(r"\b[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*\b")
_DATE_OR_PEOPLE = re.compile(r"(days?|ber|uary|April|June|July|August|ish|ian|ese|User)$")
_NOW = re.compile(r"(?<!from)(?<!right)(?<!for) now\b")
_CUE = re.compile(r"\b(now|no longer|any ?more|(mov|switch|chang|rais|dropp|stopp|replac)ed)\b")
_LINKING_VERB = re.compile(r"\b(is|are|am)\b")
_PRESENT_VERB = re.compile(r"(?<= )[a-z]{2,}[^su\W]s(?= (on|at|in|to|for|with|an?|the|\d+)\b)")
_NUMBER = re.compile(r"\b\d+\b")
_NOUN = re.compile(r"(?<=\bthe )[a-z]{4,}\b")


def epoch_of(pairs: Sequence[Pair], random: Random) -> list[Pair]:
    families = defaultdict(list)
    for pair in pairs:
        families[pair.earlier].append(pair)
    vocabulary = {word for pair in pairs for word in re.findall(r"\b[a-z]+", pair.later)}
    names = sorted(
        name
        for name in {name for pair in pairs for name in _CAPITALISED.findall(pair.earlier)}
        if vocabulary.isdisjoint(name.lower().split()) and not _DATE_OR_PEOPLE.search(name)
    )
    rows = []
    for pair in pairs:
        family = families[pair.earlier]
        rows.append(_maybe_reversed(_maybe_reworded(pair, family, random), random))
        rows.extend(_with_second_fact(pair, family, pairs, random))
        rows.extend(_look_alikes(pair, names, random))
        rows.extend(_about_another(pair, names, random))
    return [_restyled(row, random) for row in rows]


def with_cues_balanced(pairs: Sequence[Pair], random: Random) -> list[Pair]:
    """Writers put words of change in their traps and left them out of their changes.

    Trained on that, a judge learns that "now" means that nothing changed.
    """
    balanced = []
    for pair in pairs:
        later, roll = pair.later, random.random()
        is_change = pair.label in ("supersedes", "partial")
        if pair.label == "compatible" and roll < 0.7:
            later = _NOW.sub("", later)
            if _CUE.search(later):
                continue
        elif is_change and roll < 0.2 and not _CUE.search(later):
            later = _with_now(later, random)
        balanced.append(replace(pair, later=later))
    return balanced


def told_as_changes(pairs: Sequence[Pair]) -> list[Pair]:
    changes = (each for each in pairs if each.label in ("supersedes", "partial"))
    return [each for each in changes if _CUE.search(_NOW.sub("", each.later))]


def _with_now(note: str, random: Random) -> str:
    if (verb := _LINKING_VERB.search(note)) and random.random() < 0.8:
        return f"{note[: verb.end()]} now{note[verb.end() :]}"
    if verb := _PRESENT_VERB.search(note):
        return f"{note[: verb.start()]}now {note[verb.start() :]}"
    return f"{note.rstrip('.')} now."


def _maybe_reworded(pair: Pair, family: Sequence[Pair], random: Random) -> Pair:
    """A repeat of the earlier note stands to the later one as the earlier note does."""
    repeats = [other.later for other in family if other.label == "same" and other != pair]
    if repeats and random.random() < 0.3:
        return replace(pair, earlier=random.choice(repeats))
    return pair


def _maybe_reversed(pair: Pair, random: Random) -> Pair:
    symmetric = pair.label == "same" or (pair.label != "partial" and pair.kind in _SYMMETRIC_KINDS)
    if symmetric and random.random() < 0.4:
        return replace(pair, earlier=pair.later, later=pair.earlier)
    return pair


def _with_second_fact(
    pair: Pair, family: Sequence[Pair], pairs: Sequence[Pair], random: Random
) -> Iterator[Pair]:
    if random.random() > (0.3 if pair.label == "supersedes" else 0.07):
        return
    beside = [other for other in family if other.kind == "other_attribute" and other != pair]
    fact = random.choice(beside).later if beside else random.choice(pairs).earlier
    if len(fact) + len(pair.earlier) + len(pair.later) > 260:
        return
    label = "compatible" if pair.label == "same" else pair.label
    if random.random() < 0.7:
        label = "partial" if label == "supersedes" else label
        # Joining may drop or change the first word.
        ended = (pair.earlier.rstrip(".").partition(" ")[2],) if label == "partial" else ()
        yield Pair(label, "second_fact", _joined(pair.earlier, fact, random), pair.later, ended)
    else:
        yield Pair(label, "second_fact", pair.earlier, _joined(pair.later, fact, random))


def _joined(note: str, fact: str, random: Random) -> str:
    first, second = random.sample([note, fact], 2)
    link = random.choice([". ", ". ", ", and ", " and ", "; "])
    if link == ". ":
        return f"{first.rstrip('.')}. {second}"
    subject = " ".join(first.split()[:1]) + " "
    if "and" in link and second.startswith(subject) and not _COMMON_OPENING.match(second):
        second = second.removeprefix(subject)
    return first.rstrip(".") + link + _uncapitalised(second)


def _look_alikes(pair: Pair, names: Sequence[str], random: Random) -> Iterator[Pair]:
    if pair.label != "compatible" and _both_first_person(pair) and random.random() < 0.12:
        one, other = random.sample(_SPEAKERS, 2)
        yield Pair("compatible", "speaker", f"{one}: {pair.earlier}", f"{other}: {pair.later}")
    if pair.label != "same" or random.random() > 0.45:
        return
    for pattern in random.sample([_NAME, _NUMBER, _NOUN], 3):
        found = list(pattern.finditer(pair.later))
        if len(found) < 2:
            continue
        start = random.randrange(len(found) - 1)
        left, right = found[start], random.choice(found[start + 1 :])
        between = pair.later[left.end() : right.start()]
        if left[0] != right[0] and not re.search(r",|\b(and|or|with|married)\b", between):
            head, tail = pair.later[: left.start()], pair.later[right.end() :]
            yield Pair(DIFFERENT, "swap", pair.earlier, head + right[0] + between + left[0] + tail)
            return
    shared = [name for name in _NAME.findall(pair.later) if name in pair.earlier]
    if shared and random.random() < 0.3:
        later = pair.later.replace(random.choice(shared), random.choice(names))
        yield Pair(DIFFERENT, "substitution", pair.earlier, later)


def _about_another(pair: Pair, names: Sequence[str], random: Random) -> Iterator[Pair]:
    """A new value for one named thing is no news about another."""
    if pair.kind not in ("value", "number", "antonym") or random.random() > 0.6:
        return
    shared = set(_CAPITALISED.findall(pair.earlier)) & set(_CAPITALISED.findall(pair.later))
    subjects = [name for name in shared if name in names]
    if len(subjects) == 1 and (other := random.choice(names)) != subjects[0]:
        later = pair.later.replace(subjects[0], other)
        yield Pair("compatible", "other_subject", pair.earlier, later)


def _both_first_person(pair: Pair) -> bool:
    return all(
        _FIRST_PERSON.search(note) and ":" not in note[:20] for note in (pair.earlier, pair.later)
    )


def _restyled(pair: Pair, random: Random) -> Pair:
    notes = [pair.earlier, pair.later]
    style = random.random()
    if style < 0.07:
        notes = [note.lower() for note in notes]
    elif style < 0.13:
        side = random.randrange(2)
        bare = notes[side].rstrip(".")
        notes[side] = random.choice([bare.lower(), bare])
    elif style < 0.25 and ":" not in pair.earlier + pair.later:
        notes = [_chatty(note, random) for note in notes]
    elif style < 0.35 and _both_first_person(pair):
        speaker = random.choice(_SPEAKERS)
        notes = [f"{speaker}: {note}" for note in notes]
    return replace(pair, earlier=notes[0], later=notes[1])


def _chatty(note: str, random: Random) -> str:
    if random.random() < 0.6:
        opener = random.choice(_OPENERS)
        note = opener + (note if opener[-2] in ".!" else _uncapitalised(note))
    return note + random.choice(_CLOSERS) if random.random() < 0.4 else note


def _uncapitalised(note: str) -> str:
    return _COMMON_OPENING.sub(lambda word: word[0].lower(), note)
