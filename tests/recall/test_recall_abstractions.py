"""A general question gets an abstraction once; a question about one detail gets that detail."""

from datetime import UTC, datetime, timedelta

import pytest

from ebbtide import Client

FIRST_DAY = datetime(2025, 4, 1, 9, tzinfo=UTC)
COUNT = 70
OTHER_ANSWER = "Exports are slow because the archive disk is nearly full."
GENERAL = "Have exports been timing out?"


def line(number):
    return f"Export job ex-{4100 + 7 * number} timed out after {300 + number} seconds."


@pytest.fixture(scope="module")
def folded(service):
    namespace = f"folded-{datetime.now(UTC).timestamp()}"
    with Client(namespace, address=service.address, api_key=service.api_key, timeout=120) as memory:
        memory.remember_many(
            {
                "text": line(number),
                "observed_at": FIRST_DAY + timedelta(days=number),
                "metadata": {"batch": number // 10},
                "judge": False,
            }
            for number in range(COUNT)
        )
        memory.remember(OTHER_ANSWER, judge=False)
        memory.dream()
        assert len(list(memory.list(states=["compressed"]))) == COUNT
        yield memory


def test_a_general_question_gets_the_abstraction_and_the_other_answers(folded):
    abstraction, other = folded.recall(GENERAL, peek=True)
    assert abstraction.memory.is_abstraction and not abstraction.weak
    assert other.memory.text == OTHER_ANSWER


@pytest.mark.parametrize(
    ("question", "number"),
    [
        ("ex-4100", 0),
        ("What happened to export job ex-4359?", 37),
        ("Which export timed out after 369 seconds?", 69),
        ("Which export timed out on 21 April 2025?", 20),
    ],
)
def test_a_question_about_one_detail_gets_it_first(folded, question, number):
    first, *others = folded.recall(question, peek=True)
    assert first.memory.text == line(number) and not first.weak
    assert folded.get(first.memory.abstraction_id).is_abstraction
    assert not any(hit.memory.state == "compressed" for hit in others)


def test_details_answer_for_themselves_under_a_filter_or_a_time(folded):
    hits = folded.recall(GENERAL, 20, where={"batch": 3}, peek=True)
    assert {hit.memory.text for hit in hits} == set(map(line, range(30, 40)))
    hits = folded.recall(GENERAL, as_of=FIRST_DAY + timedelta(days=2), peek=True)
    assert {hit.memory.text for hit in hits} == set(map(line, range(3)))
    assert len(folded.recall(GENERAL, 100, states=["compressed"], peek=True)) == COUNT


def test_sources_answer_while_their_abstraction_is_stale(memory):
    results = memory.remember_many({"text": line(number), "judge": False} for number in range(12))
    memory.dream()
    assert [hit.memory.is_abstraction for hit in memory.recall(GENERAL)] == [True]
    memory.retract(results[0].memory.id, reason="It was a test run.")
    assert {hit.memory.text for hit in memory.recall(GENERAL, 20)} == set(map(line, range(1, 12)))
