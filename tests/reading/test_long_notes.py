"""The work that a note causes grows with its length and no faster. Steps are counted, not timed."""

import re
import sys
import unicodedata
from datetime import UTC, datetime
from importlib import import_module
from itertools import islice, pairwise
from pathlib import Path
from random import Random

import pytest
from regex_steps import search_steps

import ebbtide
from ebbtide.abstraction.rules import similarity, summaries
from ebbtide.ingest.rules.shortlist import Neighbour, shortlist
from ebbtide.limits import TEXT_BYTES
from ebbtide.models.judge.excerpts import excerpts
from ebbtide.models.judge.verdicts import Look
from ebbtide.reading import details, differences, repeats, scope, templates, wording
from ebbtide.reading.claims import Claim, ClaimKind, Reading

PIECES = [*"aZ7 \n.,-_/=:'é\u0301字", "the ", "Ana ", "Is it? ", "0x", "1,000 ", "a.b "]
SHORT_ENOUGH = 2000


def made_of(unit, length):
    return (unit * length)[:length]


def units():
    random = Random(7)
    mixed = ["".join(random.choices(PIECES, k=random.randint(2, 3))) for _ in range(10)]
    return ["x", "ACGT", "7", " ", ".", "a-", "a_", "Go on. ", *mixed]


def numbered(form, length):
    return "".join(form.format(at) for at in range(length // 4))[:length]


def by_sentence(text):
    spans = pairwise([0, *wording.sentence_ends(text)])
    return Reading(text, tuple(Claim(*each, ClaimKind.EVENT) for each in spans))


def read_in_every_way(body):
    one, other = f"The lab has {body} here.", f"The lab got {body} there."
    repeats.fingerprint("lab", "", one, "")
    templates.shape(one, "", "", "{}")
    earlier, later = by_sentence(one), by_sentence(other)
    shortlist(later.topics, [Neighbour(earlier.topics, 0.9)], Look.SECOND)
    excerpts(earlier, later, lambda *texts: sum(map(len, texts)) < 500)
    said = [scope.Statement(x, "", "", datetime(2030, 1, 1, tzinfo=UTC)) for x in (earlier, later)]
    scope.share_a_scope(*said)
    scope.are_one_occasion(*said)
    differences.what_changed(earlier, earlier.claims[:1], later)
    differences.replaced_value(one, other)
    details.differ_only_in_figures(one, other)
    details.details_agree(one, other)
    similarity.is_a_plain_remark(one, ClaimKind.EVENT)
    similarity.may_be_kin(one, other)
    first, second = (
        similarity.Saying("m", None, x, 1, True, ClaimKind.EVENT) for x in (one, other)
    )
    similarity.adds_nothing(first, [second])
    summaries.statement([one, other], is_complete=True)


def lines_run(body):
    count = 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        read_in_every_way(body)
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize("form", ["{} ", "id{} ", "Box {} is in. ", "Ana and Bo, {}-", "{}\n"])
def test_ten_times_the_note_runs_at_most_fifteen_times_the_code(form):
    assert lines_run(numbered(form, 22_000)) <= 15 * lines_run(numbered(form, 2_200))


class Watched:
    """Stands in for a pattern, and notes how it is used on any long text."""

    def __init__(self, pattern, uses):
        self.pattern, self.uses = pattern, uses

    def __getattr__(self, method):
        def call(*arguments):
            if any(isinstance(each, str) and len(each) > SHORT_ENOUGH for each in arguments):
                self.uses.add((self.pattern, method in ("match", "fullmatch")))
            return getattr(self.pattern, method)(*arguments)

        return call


def grows_too_fast(pattern, anchored):
    def steps(unit, length):
        return search_steps(pattern, made_of(unit, length) + "!", anchored=anchored)

    # Three times the text takes about nine times the steps if the search is quadratic.
    return list(islice((x for x in units() if steps(x, 180) > 5 * steps(x, 60)), 1))


def test_every_pattern_that_meets_a_long_note_is_linear(monkeypatch):
    uses = set()
    root = Path(ebbtide.__file__).parent
    for path in [*root.glob("reading/[a-z]*.py"), *root.glob("*/rules/[a-z]*.py")]:
        module = import_module(".".join(path.relative_to(root.parent).with_suffix("").parts))
        for name, value in vars(module).items():
            if isinstance(value, re.Pattern):
                monkeypatch.setattr(module, name, Watched(value, uses))
    for unit in units():
        read_in_every_way(made_of(unit, 2 * SHORT_ENOUGH))
    assert len(uses) > 5
    assert {use[0].pattern: slow for use in uses if (slow := grows_too_fast(*use))} == {}


@pytest.mark.parametrize("quadratic", [r"\S*\d\S*", r"\s*\n", r"(?=[a-z]*\d)\w"])
def test_the_count_of_steps_shows_a_quadratic_pattern(quadratic):
    assert grows_too_fast(re.compile(quadratic), anchored=False)


def test_a_long_note_is_not_copied_for_each_word_or_sentence():
    assert not templates.frames(templates.template(made_of("many words ", TEXT_BYTES)))
    note = "A" + "a" * 5000 + ": " + made_of("Rain fell. ", 5000)
    assert sum(map(len, wording.sentences(note))) < 2 * len(note)


def test_a_pile_of_accents_is_sorted_a_little_at_a_time():
    pile = "a" + "\u0301\u0316" * 1000
    assert repeats.normalised(pile) != unicodedata.normalize("NFC", pile)
    assert repeats.normalised("Cafe\u0301 " + "\u2500" * 99) == "Café " + "\u2500" * 99


@pytest.mark.parametrize("digits", [20, 400, 4000])
def test_long_numbers_that_differ_in_the_last_digit_do_not_agree(digits):
    one, other = (f"The serial is {'4' * digits}{last}." for last in "12")
    assert details.details_agree(one, one)
    assert not details.details_agree(one, other)


@pytest.mark.parametrize("unit", ["x", "7", " ", "\u0301\u0316"], ids=ascii)
def test_the_longest_notes_are_stored_beside_their_like(memory, unit):
    body = made_of(unit, TEXT_BYTES // len(unit[0].encode()) - 50)
    notes = [f"The vault holds {body} {end}." for end in ("safely", "for us")]
    ids = [memory.remember(note).memory.id for note in notes]
    assert [memory.get(each).text for each in ids] == notes
