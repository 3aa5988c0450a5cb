"""Paths of beliefs through the entities that they share: where to start, go on, and stop."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ebbtide.reading.claims import Reading
from ebbtide.reading.wording import FUNCTION_WORDS, topic_words
from ebbtide.recall.rules import forms, talk
from ebbtide.recall.rules.query import Query
from ebbtide.recall.rules.ranking import by_total
from ebbtide.recall.rules.relevance import Answer
from ebbtide_graph.entities.lookups import Belief, Known, Named
from ebbtide_graph.entities.names import key_of, key_words, relative_key
from ebbtide_graph.records import Kind
from ebbtide_graph.words import stem

MOST_BELIEFS = 4
# The paths that go on at each hop, the names that each leaves by, and the beliefs behind a name.
BEAM = 4
EXITS = 3
FAN_OUT = 6
WORDS_READ = 60
MATCHES_READ = 60

# The best matches that a path may start from, and the share of the best that they need.
SEEDS = 3
SEED_SHARE = 0.7
# A belief that reads as an answer ends the search, unless it lacks more of the question's words.
# It may lack fewer if it misses one of the question's names, or has another.
MAY_LACK = 3
MAY_LACK_WITH_A_NAME = 1

# A path's strength starts at 1. Each of these is the share that it keeps:
# on a hop, by how many of the question's words it still lacks;
BY_WORDS_LACKING = (0.0, 0.7, 0.85, 0.95)
# to a belief that is about something else, and only mentions the name;
AGAINST_THE_GRAIN = 0.5
# through a shorter or longer form of the name;
OTHER_FORM = 0.9
# through one word that is no name, or several;
THROUGH_WORDS = (0.45, 0.7)
# through a name that leads many beliefs;
BUSY_NAME = 0.7
# to a belief that a later one disputes, or repeats with another name or figure;
OUTDATED = 0.4
# and from a best match, when the question names where to start.
UNNAMED_START = 0.5
WEAKEST = 0.3

# A belief's fit is its meaning, and this much for having one of the words that are lacking.
WORD_FIT = 0.15
# It keeps 1/e of its strength for this much less fit than the best belief behind the same name.
FIT_SCALE = 0.3

# The share of the leading hits that paths may take, for each word that is lacking, and at most.
LEADING_HITS = 10
SHARE_FOR_A_WORD = 0.2
LARGEST_SHARE = 0.8
# Their beliefs score at least this share of the best hit, and this much of it if that is weak.
LEAST_OF_THE_BEST = 0.65
OVER_WEAK_HITS = 1.2


class Step(NamedTuple):
    id: str
    text: str
    names: Sequence[Named]
    # The name that led to it.
    via: str = ""


@dataclass(frozen=True, slots=True)
class Path:
    steps: tuple[Step, ...]
    strength: float
    # The question's topics that none of its beliefs has.
    lacking: frozenset[str]
    # The keys that it has passed.
    passed: frozenset[str] = frozenset()

    def text_before(self, position: int) -> str:
        return " ".join(each.text for each in self.steps[:position])


class Exit(NamedTuple):
    """A name by which a path may go on."""

    path: Path
    key: str
    name: str
    share: float


def seeds(query: Query, answers: Sequence[Answer], sure: Answer | None) -> list[Answer]:
    """The best beliefs. None, if one of them answers alone."""
    if sure and (sure.is_sure or _has_enough_words(query, sure)):
        return []
    beliefs = [each for each in by_total(answers) if _may_be_passed(each)][:SEEDS]
    if not all(_lacks(query, each) for each in beliefs):
        return []
    return [each for each in beliefs if each.total >= SEED_SHARE * beliefs[0].total > 0]


def phrases(text: str, longest: int) -> set[str]:
    """The keys that a text would have, if any run of its words were a name."""
    words = key_words(text)[:WORDS_READ]
    runs = (words[at : at + size] for at in range(len(words)) for size in range(1, longest + 1))
    return {" ".join(each) for each in runs if not FUNCTION_WORDS.issuperset(each)}


def relatives(text: str, subject: str | None) -> list[str]:
    """The keys that words such as "my sister" would have, if the user said them."""
    keys = (relative_key(each, subject or "", "") for each in sorted(phrases(text, 3)))
    return [each for each in keys if each]


def names_in(text: str, known: Known, tagged: Sequence[Named] = ()) -> list[Named]:
    """Those that the reader found, and then those that the namespace knows from other notes."""
    spaced = f" {' '.join(key_words(text))} "
    found = [each for each in sorted(tagged) if f" {key_of(each.name)} " in spaced]
    for key in sorted(known.names, key=lambda each: (-len(each), each)):
        name = known.names[key]
        is_new = f" {key} " in spaced and not any(f" {key} " in f" {x.key} " for x in found)
        if is_new and key not in FUNCTION_WORDS and forms.is_written_as_a_name(name, text):
            found.append(Named(key, name, leads=False))
    return found


def first_paths(query: Query, best: Sequence[Answer], known: Known, is_named: bool) -> list[Path]:
    paths = []
    for each in best:
        share = UNNAMED_START if is_named else 1.0
        share *= OUTDATED if each.candidate.facts.newer_rivals else 1.0
        step = Step(each.id, each.candidate.matched_text, known.named_in.get(each.id, ()))
        paths.append(Path((step,), share * each.total / best[0].total, _lacks(query, each)))
    return paths


def starts(query: Query, names: Sequence[Named], known: Known) -> list[Exit]:
    origin = Path((), 1.0, query.topics)
    return [each for named in names[:EXITS] for each in _by_any_form(origin, named, known)]


def may_go_on(paths: Iterable[Path]) -> list[Path]:
    open_ = (x for x in paths if len(x.steps) < MOST_BELIEFS and _after_a_hop(x) >= WEAKEST)
    return sorted(open_, key=lambda each: -each.strength)[:BEAM]


def exits(query: Query, path: Path, known: Known) -> list[Exit]:
    """A name that the question gives is where a path comes from, and no way on."""
    last, asked = path.steps[-1], f" {' '.join(key_words(query.text))} "
    names = [
        each
        for each in names_in(last.text, known, last.names)
        if each.key not in path.passed and f" {key_of(each.name)} " not in asked
    ]
    names.sort(key=lambda each: each.leads)
    return [each for named in names[:EXITS] for each in _by_any_form(path, named, known)]


def extended(
    query: Query, way: Exit, found: Sequence[Belief], known: Known, unrelated_cosine: float
) -> list[Path]:
    path, visited = way.path, {each.id for each in way.path.steps}
    beliefs = [x for x in found if not x.forgotten and forms.is_named_by(x, way.key, way.name)]
    is_busy = sum(_is_about(each, way.key) for each in beliefs) >= FAN_OUT
    # The search has already found the best of what a busy name in the question leads to.
    if is_busy and not path.steps:
        return []
    shares = {
        each.id: (1.0 if _is_about(each, way.key) else AGAINST_THE_GRAIN)
        * (OUTDATED if _is_outdated(each, beliefs) else 1.0)
        for each in beliefs
        if each.id not in visited
    }
    lacking = path.lacking - topic_words(way.name)
    fits = {
        each.id: (each.cosine - unrelated_cosine) / (1 - unrelated_cosine)
        + WORD_FIT * bool(lacking & query.topics_in(each.text))
        for each in beliefs
        if each.id in shares
    }
    for each, fit in fits.items():
        shares[each] *= math.exp(fit / FIT_SCALE)
    best = max(shares, key=shares.__getitem__, default=None)
    if best is None:
        return []
    strength = _after_a_hop(path) * way.share * (BUSY_NAME if is_busy else 1.0)
    strength /= math.exp(fits[best] / FIT_SCALE)
    passed = path.passed.union(forms.forms_of(way.key, known))
    return [
        Path(
            (*path.steps, Step(each.id, each.text, each.names, way.name)),
            strength * shares[each.id],
            path.lacking - query.topics_in(each.text),
            passed,
        )
        for each in beliefs
        if each.id in shares
    ]


def through_words(query: Query, path: Path, answers: Sequence[Answer]) -> list[Path]:
    """Words can name a thing too, as "the rental shop" does, if few other matches have them."""
    start = path.steps[0]
    own = topic_words(start.text) - query.topics
    shared = {
        each: words
        for each in by_total(answers)[:MATCHES_READ]
        if each.id != start.id and _may_be_passed(each)
        if (words := own & topic_words(each.candidate.matched_text))
    }
    holders = Counter(word for words in shared.values() for word in words)
    found = []
    for each, words in shared.items():
        if rare := {word for word in words if holders[word] == 1}:
            text = each.candidate.matched_text
            via = " ".join(dict.fromkeys(x for x in key_words(text) if topic_words(x) & rare))
            share = THROUGH_WORDS[min(len(rare), len(THROUGH_WORDS)) - 1]
            steps = (start, Step(each.id, text, (), via))
            found.append(
                Path(steps, _after_a_hop(path) * share, _lacks(query, each) & path.lacking)
            )
    return found


def strongest(paths: Iterable[Path]) -> dict[str, Path]:
    """The best way to each belief, strongest first."""
    best: dict[str, Path] = {}
    for path in sorted(paths, key=lambda each: (-each.strength, len(each.steps))):
        if path.strength >= WEAKEST:
            best.setdefault(path.steps[-1].id, path)
    return best


def chosen(query: Query, paths: Iterable[Path], best: Answer, limit: int) -> list[Path]:
    """As many as the question seems to need. Each belief of a path counts against that."""
    lacking = len(_lacks(query, best))
    room = max(
        2, round(min(LARGEST_SHARE, SHARE_FOR_A_WORD * (lacking + 1)) * min(limit, LEADING_HITS))
    )
    kept: list[Path] = []
    ids: set[str] = set()
    for path in strongest(paths).values():
        more = ids | {each.id for each in path.steps}
        if len(path.steps) > 1 and len(ids) < len(more) <= room:
            kept.append(path)
            ids = more
    return kept


def place(paths: Sequence[Path], answering: Sequence[Path], answers: Mapping[str, Answer]) -> None:
    """Lifts their beliefs, in path order, to just behind the best hit that answers by itself."""
    ranked = by_total(list(answers.values()))
    members = dict.fromkeys(answers[step.id] for x in (*answering, *paths) for step in x.steps)
    leader = next((each for each in ranked[:SEEDS] if not each.weak), ranked[0])
    ceiling = leader.total * (OVER_WEAK_HITS if answering and leader.weak else 1.0)
    others = (each.total for each in ranked if each.total < ceiling and each not in members)
    floor = max(next(others, 0.0), LEAST_OF_THE_BEST * ceiling)
    for number, member in enumerate(reversed(members), start=1):
        total = floor + (ceiling - floor) * number / (len(members) + 1)
        member.add("path", max(0.0, total - member.total))
    for path in reversed((*answering, *paths)):
        for at, step in enumerate(path.steps):
            answer = answers[step.id]
            answer.weak &= path not in answering
            if at:
                answer.lead_in = path.text_before(at)
                answer.route = tuple(each.via for each in path.steps[: at + 1] if each.via)


def without(text: str, stems: Iterable[str]) -> str:
    """What a question still asks, once the words that led to the start are taken out."""
    gone = set(stems)
    return " ".join(each for each in text.split() if not set() < topic_words(each) <= gone)


def _by_any_form(path: Path, named: Named, known: Known) -> list[Exit]:
    return [
        Exit(path, key, known.names[key], 1.0 if key == named.key else OTHER_FORM)
        for key in forms.forms_of(named.key, known)
        if key in known.names
    ]


def _after_a_hop(path: Path) -> float:
    if not path.steps:
        return path.strength
    return path.strength * BY_WORDS_LACKING[min(len(path.lacking), len(BY_WORDS_LACKING) - 1)]


def _is_about(belief: Belief, key: str) -> bool:
    """Where the reader missed the name, it leads if no other name comes before it."""
    for each in belief.names:
        if each.key == key:
            return each.leads
    before = " ".join(key_words(belief.text)).partition(key)[0]
    return not any(each.key in before for each in belief.names)


def _is_outdated(belief: Belief, others: Sequence[Belief]) -> bool:
    frame = _frame(belief)
    return bool(belief.newer_rivals) or any(
        x.recency > belief.recency and _leading(x) == _leading(belief) and _frame(x) == frame
        for x in others
    )


def _leading(belief: Belief) -> set[str]:
    return {each.key for each in belief.names if each.leads}


def _frame(belief: Belief) -> set[str]:
    """Its words without its names and figures."""
    named = topic_words(" ".join(each.name for each in belief.names))
    return set(filter(str.isalpha, topic_words(belief.text) - named))


def _may_be_passed(answer: Answer) -> bool:
    facts = answer.candidate.facts
    is_belief = facts.kind != Kind.ABSTRACTION and not talk.is_talk(facts)
    return is_belief and not (facts.forgotten or answer.held_then)


def _has_enough_words(query: Query, answer: Answer) -> bool:
    lacking = _lacks(query, answer)
    if lacking.isdisjoint(map(stem, query.capitalised)) and not _names_more(query, answer):
        return len(lacking) <= MAY_LACK
    return _may_be_passed(answer) and len(lacking) <= MAY_LACK_WITH_A_NAME


def _names_more(query: Query, answer: Answer) -> bool:
    """A name that the question lacks may be the way on."""
    text, stored = answer.candidate.text, answer.candidate.facts.reading
    names = Reading.from_stored(text, stored).names if stored else ()
    return any(not topic_words(text[start:end]) <= query.topics for start, end in names)


def _lacks(query: Query, answer: Answer) -> frozenset[str]:
    return query.topics - query.topics_in(f"{answer.lead_in} {answer.candidate.matched_text}")
