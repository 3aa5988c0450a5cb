"""What is sent to a language model, where it goes, and how little of a reply counts."""

import asyncio
import json
import threading
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from mock_endpoint import completion, fails, mock_endpoint, says

from ebbtide.api.llm_settings import check_llm_settings
from ebbtide.errors import EbbtideError
from ebbtide.models.judge.verdicts import NOT_JUDGED, Relation, Verdict
from ebbtide.models.language_model.endpoint import Endpoint, EndpointError
from ebbtide.models.language_model.exam import Exam
from ebbtide.models.language_model.question import NO_ANSWER, Answer, Choice, answer_in, ask
from ebbtide.models.language_model.verdicts import is_open_question, verdict_of
from ebbtide.reading.claims import Claim, ClaimKind, Reading
from ebbtide.reading.scope import Statement
from ebbtide.reading.wording import sentence_ends
from ebbtide.settings import Settings

KEY = "key-of-the-endpoint"
SHOP = "The shop opens at six. The code is 4471."
DOUBT = Verdict(Relation.DISPUTES, 0.7)


@pytest.fixture
def server():
    with mock_endpoint() as running:
        yield running


def asked(server, earlier="one", later="other", **settings):
    async def once():
        given = {"llm_url": server.url, "llm_model": "tiny", "llm_api_key": KEY, **settings}
        endpoint = Endpoint(Settings(**given))
        try:
            return await ask(endpoint, earlier, later)
        finally:
            await endpoint.close()

    return asyncio.run(once())


def said(text, kind=ClaimKind.STATE, source="", thread="", day=1):
    claims = tuple(Claim(*span, kind) for span in pairwise([0, *sentence_ends(text)]))
    return Statement(Reading(text, claims), source, thread, datetime(2025, 1, day, tzinfo=UTC))


def test_a_request_holds_the_two_notes_and_the_options_and_no_more(server):
    asked(server, 'Sie sagt "ja".', "nein", llm_url=f"{server.url}/?v=2", llm_options='{"seed": 1}')

    [(path, headers, body)] = server.requests
    assert (path, headers["Authorization"]) == ("/v1/chat/completions?v=2", f"Bearer {KEY}")
    assert body.keys() == {"model", "messages", "seed"}
    assert server.notes == [('Sie sagt "ja".', "nein")]


def test_secrets_are_masked_and_two_masks_are_no_repeat(server):
    server.on_notes = lambda *pair: says("same")
    tokens = [f"ghp_{each * 36}" for each in "ab"]

    assert asked(server, *(f"The token is {each}" for each in tokens)) == NO_ANSWER
    assert "ghp_" not in json.dumps(server.requests[0][2])
    assert asked(server) == Answer(Choice.SAME)


def test_notes_follow_no_redirect_and_take_only_the_proxy_that_is_set_for_them(server, monkeypatch):
    with mock_endpoint() as other:
        proxy = other.url.removesuffix("/v1")
        for name in ("http_proxy", "all_proxy", "no_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else proxy)
        server.on_notes = lambda *pair: fails(307, Location=f"{other.url}/chat/completions")
        with pytest.raises(EndpointError, match="HTTP 307"):
            asked(server)
        assert not other.requests

        asked(server, llm_proxy=proxy)
        assert (len(server.requests), len(other.requests)) == (1, 1)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (fails(401, f"Wrong key: {KEY}".encode()), "HTTP 401"),
        (fails(429, Retry_After="soon"), "HTTP 429"),
        (fails(200, f"<html>{KEY}</html>".encode()), "not a chat completion"),
        (fails(200, b'{"choices": []}'), "not a chat completion"),
        (fails(200, b"[" * 100_000), "not a chat completion"),
        (fails(200, b" " * 2**21), "over 1 MiB"),
        (fails(200, b"{}", Content_Encoding="gzip"), "connection failed"),
        (None, "connection failed"),
    ],
    ids=range(8),
)
def test_a_failure_is_named_without_the_key(server, reply, message):
    server.on_notes = lambda *pair: reply
    with pytest.raises(EndpointError, match=message) as failure:
        asked(server)
    assert KEY not in str(failure.value)


def test_silence_ends_and_a_wish_for_a_pause_is_passed_on(server):
    released = threading.Event()
    server.on_notes = lambda *pair: released.wait() and None
    with pytest.raises(EndpointError, match="did not answer"):
        asked(server, llm_timeout_seconds=0.05)
    released.set()

    server.on_notes = lambda *pair: fails(429, Retry_After="90")
    with pytest.raises(EndpointError) as failure:
        asked(server)
    assert failure.value.retry_after == timedelta(seconds=90)

    server.on_notes = lambda *pair: completion(None)
    assert asked(server) == NO_ANSWER


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ('```json\n{"verdict": "same", "erase": "all"}\n```', Answer(Choice.SAME)),
        ('<think>{"verdict": "same"}?</think>{"verdict": "replaces"}', Answer(Choice.REPLACES)),
        ('<think>Perhaps {"verdict": "replaces"}, but', NO_ANSWER),
        ('{"verdict": "same"} or {"verdict": "replaces"}', NO_ANSWER),
        ('{"verdict": "erase"}', NO_ANSWER),
        ("replaces", NO_ANSWER),
        ('{"verdict": "partly", "outdated": "code is 4471"}', Answer(Choice.PARTLY, (27, 39))),
        ('{"verdict": "partly", "outdated": "code is 1234"}', Answer(Choice.PARTLY)),
        ('{"verdict": "partly", "outdated": "The"}', Answer(Choice.PARTLY)),
    ],
)
def test_only_a_choice_and_a_span_are_taken_from_a_reply(reply, answer):
    assert answer_in(reply, SHOP) == answer


@pytest.mark.parametrize(
    ("span", "relation"),
    [
        ((23, 39), Relation.SUPERSEDES),
        ((35, 39), Relation.DISPUTES),
        ((10, 39), Relation.DISPUTES),
        ((0, 40), Relation.DISPUTES),
        (None, Relation.DISPUTES),
    ],
)
def test_a_note_comes_apart_only_along_its_claims(span, relation):
    verdict = verdict_of(Answer(Choice.PARTLY, span), "tiny", said(SHOP), said("Code: 9038."))
    assert (verdict.relation, verdict.partial) == (relation, True)


def test_the_checks_on_events_and_figures_outrank_an_answer():
    swam, again = (
        said(f"Ana swam {x}.", ClaimKind.EVENT, day=len(x)) for x in ("far", "a long way")
    )
    assert verdict_of(Answer(Choice.REPLACES), "tiny", swam, again).relation is Relation.DISPUTES
    assert verdict_of(Answer(Choice.SAME), "tiny", swam, again) is None
    assert verdict_of(Answer(Choice.SAME), "tiny", said("Code: 12."), said("Code: 13.")) is None


@pytest.mark.parametrize(
    ("earlier", "later", "local", "is_asked"),
    [
        (said("A."), said("B."), DOUBT, True),
        (said("A."), said("B."), Verdict(Relation.COMPATIBLE, 0.55), True),
        (said("A."), said("B."), Verdict(Relation.COMPATIBLE, 0.9), False),
        (said("A."), said("B."), Verdict(Relation.SUPERSEDES, 0.95), False),
        (said("A."), said("B."), NOT_JUDGED, False),
        (said("A."), said("B" * 2001), DOUBT, False),
        (said("A."), said("B.", source="assistant"), DOUBT, False),
        (said("I row.", source="ana"), said("I ski.", source="bo"), DOUBT, False),
        (said("He rows.", thread="1"), said("He skis.", thread="2"), DOUBT, False),
        (said("A.", ClaimKind.FOREIGN), said("B."), NOT_JUDGED, True),
        (said("A.", ClaimKind.FOREIGN), said("B.", source="bo"), NOT_JUDGED, False),
        (said("A.", ClaimKind.FOREIGN), said("B.", ClaimKind.LOG), NOT_JUDGED, False),
        (said("A.", ClaimKind.FOREIGN), said("B.", ClaimKind.TENTATIVE), NOT_JUDGED, False),
    ],
)
def test_only_what_the_judge_and_the_rules_leave_open_is_asked(earlier, later, local, is_asked):
    assert is_open_question(earlier, later, local) is is_asked


def passes(answer_to):
    exam = Exam()
    while not (exam.is_passed or exam.failure):
        exam.mark(answer_to(exam.answered, exam.next_pair))
    return exam.is_passed


def test_the_known_pairs_forgive_a_little_doubt_and_no_harm():
    def but(answer, *numbers):
        return lambda at, pair: answer if at in numbers else Answer(pair.choice)

    assert passes(but(NO_ANSWER, 0, 1))
    assert not passes(but(NO_ANSWER, 0, 1, 2))
    assert not passes(but(Answer(Choice.REPLACES), 9))
    assert not passes(but(Answer(Choice.PARTLY, (0, 17)), 6))
    assert not any(passes(but(Answer(each), *range(99))) for each in Choice)


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"llm_model": None}, "EBBTIDE_LLM_MODEL"),
        ({"llm_url": None}, "EBBTIDE_LLM_URL"),
        ({"llm_url": KEY}, "EBBTIDE_LLM_URL"),
        ({"llm_url": "http://localhost:port"}, "EBBTIDE_LLM_URL"),
        ({"llm_url": f"https://me:{KEY}@llm.example"}, "EBBTIDE_LLM_API_KEY"),
        ({"llm_url": "http://llm.example"}, "EBBTIDE_LLM_ALLOW_PLAINTEXT"),
        ({"llm_proxy": "http://proxy.example"}, "EBBTIDE_LLM_ALLOW_PLAINTEXT"),
        ({"llm_proxy": KEY}, "EBBTIDE_LLM_PROXY"),
        ({"llm_api_key": f"{KEY}\nmore"}, "EBBTIDE_LLM_API_KEY"),
    ],
)
def test_settings_that_cannot_work_or_are_unsafe_are_refused(given, named):
    sound = {"llm_url": "http://localhost:8080/v1", "llm_model": "tiny"}
    check_llm_settings(Settings(**sound))
    with pytest.raises(EbbtideError, match=named) as failure:
        check_llm_settings(Settings(**sound | given))
    assert KEY not in str(failure.value)
