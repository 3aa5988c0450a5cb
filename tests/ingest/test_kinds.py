"""What may replace what follows from a note's kind, its scope and its speaker."""

from datetime import timedelta

import pytest

ALDER, BIRCH = (f"The build host is {each}." for each in ("alder", "birch"))


@pytest.fixture
def kept(memory, clock):
    """Writes (text, source) pairs a day apart, and gives what is believed after both looks."""

    def write(*notes):
        for days, (text, source) in enumerate(notes, start=-len(notes)):
            at = clock.now + timedelta(days=days)
            memory.remember(text, source=source, observed_at=at)
        at_once = [each.text for each in memory.list()]
        memory.maintain()
        assert [each.text for each in memory.list()] == at_once
        return at_once

    return write


@pytest.mark.parametrize(
    "texts",
    [
        ["I cycled 14 km today.", "I cycled 22 km today."],
        ["The rain gauge showed 4 mm this morning.", "The rain gauge showed 11 mm this morning."],
        ["I cycled 14 km today.", "Today I cycled 14 km."],
        ["The export failed last night.", "The export passed last night."],
        ["The request timeout is 30 seconds.", "In staging, the request timeout is 90 seconds."],
        ["The shop closes at six.", "This Friday only, the shop closes at four."],
        [ALDER, "The build host might become birch, but nothing is decided."],
        [ALDER, "Is the build host birch?"],
    ],
    ids=lambda texts: texts[1],
)
def test_readings_narrower_scopes_guesses_and_questions_retire_nothing(kept, texts):
    assert kept(*((each, "user") for each in texts)) == texts


@pytest.mark.parametrize(
    ("first", "second", "left"),
    [
        ("user", "assistant", [ALDER, BIRCH]),
        ("", "Assistant", [ALDER, BIRCH]),
        ("assistant", "user", [BIRCH]),
        ("assistant", "assistant", [BIRCH]),
    ],
)
def test_an_assistant_retires_only_its_own_words(kept, memory, literal_judge, first, second, left):
    assert kept((ALDER, first), (BIRCH, second)) == left
    assert not any(each.disputed_by for each in memory.list())


def test_an_assistant_does_not_gain_a_fact_by_repeating_it(kept, literal_judge):
    assert kept((ALDER, "user"), (ALDER, "assistant"), (BIRCH, "assistant")) == [ALDER, BIRCH]


def test_a_claim_with_no_subject_belongs_to_its_source(kept, memory):
    kept(*(("Is vegetarian", each) for each in ("ines", "omar", "ines")))

    assert {x.source: x.observation_count for x in memory.list()} == {"ines": 2, "omar": 1}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("form", "values", "question"),
    [
        ("Das Lager befindet sich in {}.", ["Bremen", "Kassel"], "Wo befindet sich das Lager?"),
        ("La reunión del equipo es el {}.", ["lunes", "jueves"], "¿Cuándo es la reunión?"),
    ],
)
def test_in_another_language_both_values_stay_and_the_newer_leads(
    kept, memory, form, values, question, step
):
    texts = [form.format(each) for each in values[::step]]

    assert kept(*((each, "user") for each in texts)) == texts
    assert [hit.memory.text for hit in memory.recall(question)] == texts[::-1]
