"""Conversations: what is kept, what is believed, and what a second sending does."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from ebbtide.errors import FailedPreconditionError, InvalidArgumentError

MARCH = datetime(2026, 3, 2, 9, tzinfo=UTC)
JUNE = datetime(2026, 6, 8, 9, tzinfo=UTC)


def user(content, at=None, **more):
    return {"role": "user", "content": content, "observed_at": at, **more}


def assistant(content):
    return {"role": "assistant", "content": content}


def texts(found):
    return [getattr(each, "memory", each).text for each in found]


def transcript(memory):
    return texts(memory.list(states="transcript"))


def statuses(result):
    return [each.status for each in result.turns]


@pytest.fixture
def moved(memory):
    first = [
        user("Hi there! I live in Tromsø. Which restaurant would you pick for a birthday?", MARCH),
        assistant("For a birthday in Tromsø I would book Fiskekompaniet, by the harbour."),
        user("Thanks, that sounds great!"),
    ]
    memory.remember_conversation(first, thread="dinner")
    later = [user("I live in Bergen now. Any tips for the rain?", JUNE), assistant("Buy boots.")]
    memory.remember_conversation(later, thread="rain")
    memory.maintain()
    return [each["content"] for each in first + later]


def test_every_turn_is_kept_and_only_facts_are_believed(memory, moved):
    assert transcript(memory) == moved
    assert texts(memory.list()) == ["I live in Bergen now."]
    assert memory.check().violations == []


def test_a_replaced_fact_leaves_recall_with_the_turn_that_said_it(memory, moved):
    hits = memory.recall("Where do I live?")
    assert texts(hits)[0] == "I live in Bergen now."
    assert not any("I live in Tromsø" in each for each in texts(hits))
    then = memory.recall("Where do I live?", as_of=MARCH + timedelta(days=1))
    assert texts(then)[0] == "I live in Tromsø."


def test_what_the_assistant_said_stays_findable(memory, moved):
    hits = memory.recall("Which restaurant did you suggest for the birthday?", limit=2)
    assert any("Fiskekompaniet" in each.memory.text and not each.weak for each in hits)


def test_talk_ranks_behind_the_belief_that_answers(memory):
    advice = "How many goats you keep depends on your land. Most people keep two or three goats."
    memory.remember_conversation([user("We have nine goats."), assistant(advice)])
    assert texts(memory.recall("How many goats do we keep?")) == ["We have nine goats.", advice]


def test_an_answer_carries_its_question_and_a_pronoun_its_sentence(memory):
    turns = [
        assistant("Welcome back. What are your payment terms?"),
        user("45 days"),
        user("My accountant is Ilse Brandt."),
        assistant("Noted."),
        user("She works from Linz."),
    ]
    assert texts(memory.remember_conversation(turns).claims) == [
        "What are your payment terms? … 45 days",
        "My accountant is Ilse Brandt.",
        "My accountant is Ilse Brandt. … She works from Linz.",
    ]


def test_a_quoted_sentence_that_has_changed_is_shown_only_by_its_name(memory):
    turns = [user("My accountant is Ilse Brandt."), assistant("Noted."), user("She lives in Linz.")]
    first, _ = memory.remember_conversation(turns).claims
    memory.retract(first.memory.id)
    hit = memory.recall("Who lives in Linz?")[0]
    assert hit.cut and hit.memory.text.endswith(" … She lives in Linz.")
    assert "is Ilse" not in hit.memory.text


def test_a_fact_outlives_the_sentence_that_it_quotes(memory):
    first = [
        user("The van's heater is broken.", MARCH),
        assistant("What van is it?"),
        user("A 2016 Transit."),
    ]
    broken, make = memory.remember_conversation(first, thread="a").claims
    assert "heater" in make.memory.text
    memory.remember_conversation([user("The van's heater is mended.", JUNE)], thread="b")
    memory.maintain()
    believed = {each.id for each in memory.list()}
    assert make.memory.id in believed and broken.memory.id not in believed


def test_turns_sent_one_at_a_time_are_read_in_their_thread(memory):
    memory.remember_conversation([assistant("What are your payment terms?")], thread="t")
    result = memory.remember_conversation([user("45 days")], thread="t")
    assert texts(result.claims) == ["What are your payment terms? … 45 days"]


def test_an_assistant_changes_no_belief(memory):
    memory.remember_conversation([user("I am vegetarian."), assistant("You are not vegetarian.")])
    memory.maintain()
    [belief] = memory.list()
    assert (belief.text, belief.source, belief.disputed_by) == ("I am vegetarian.", "user", [])


def test_two_speakers_keep_their_own_facts(memory):
    memory.remember_conversation(
        [user("I live in Oslo.", name="Ana"), user("I live in Graz.", name="Bo")]
    )
    memory.maintain()
    assert [(each.source, each.disputed_by) for each in memory.list()] == [("Ana", []), ("Bo", [])]


def test_a_task_that_is_done_stops_being_open(memory):
    memory.remember_conversation([user("I still need to book the van.", MARCH)], thread="a")
    assert "Open tasks:" in memory.brief().text
    memory.remember_conversation([user("I booked the van this morning.", JUNE)], thread="b")
    memory.maintain()
    assert "Open tasks:" not in memory.brief().text


CHAT = [
    user("Go on."),
    assistant("Shall I go on?"),
    user("Go on."),
    assistant("Shall I go on?"),
    user("Go on."),
    assistant("That is all."),
]


@pytest.mark.parametrize("thread", ["chat", None])
@pytest.mark.parametrize("way", ["whole", "new only", "new only, then whole"])
def test_each_turn_is_stored_once_however_it_is_sent(memory, thread, way):
    for end in range(1, len(CHAT) + 1):
        sent = CHAT[:end] if way == "whole" else CHAT[end - 1 : end]
        result = memory.remember_conversation(sent, thread=thread)
        assert statuses(result) == ["known"] * (len(sent) - 1) + ["stored"]
    if way.endswith("then whole"):
        memory.remember_conversation(CHAT, thread=thread)
    assert transcript(memory) == [each["content"] for each in CHAT]


def test_a_sliding_window_stores_each_turn_once(memory):
    chat = [user(f"What is {n} squared?") for n in range(7)]
    for end in range(1, 8):
        memory.remember_conversation(chat[max(0, end - 3) : end], thread="t")
    assert len(transcript(memory)) == 7


def test_only_new_turns_reach_the_models(memory, service, monkeypatch):
    chat = [user(f"Shelf {n} holds the jam.") for n in range(12)]
    memory.remember_conversation(chat[:-1], thread="t")
    read, reader = [], service.context.reader
    original = reader.read
    monkeypatch.setattr(reader, "read", lambda given: read.extend(given) or original(given))
    memory.remember_conversation(chat, thread="t")
    assert read == ["Shelf 11 holds the jam."]


def test_the_same_conversation_sent_twice_at_once_is_stored_once(memory):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: memory.remember_conversation(CHAT, thread="t"), range(3)))
    assert len(transcript(memory)) == len(CHAT)


def test_a_fact_that_changes_back_is_believed_again(memory, clock):
    for city in ("Oslo", "Graz", "Oslo"):
        clock.advance(days=90)
        memory.remember_conversation([user(f"I live in {city}.")], subject="ana")
    assert texts(memory.list()) == ["I live in Oslo."]


def test_what_is_not_speech_is_skipped_and_a_bad_turn_costs_no_other(memory):
    turns = [
        {"role": "system", "content": "The user lives on Mars."},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
        {"role": "tool", "content": "The disk is full."},
        user([{"type": "text", "text": "Look."}, {"type": "image_url", "image_url": {"url": "x"}}]),
        {"role": "narrator", "content": "Meanwhile."},
        user("x" * 70_000),
        user("Later.", datetime.now(UTC) + timedelta(days=9)),
        "just text",
    ]
    result = memory.remember_conversation(turns)
    assert statuses(result) == [*["skipped"] * 3, "stored", *["refused"] * 4]
    assert all(isinstance(each.error, InvalidArgumentError) for each in result.turns[4:])
    assert transcript(memory) == ["Look."]


def test_secrets_are_masked_before_anything_is_stored(memory):
    token = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"
    turns = [user(f"My deploy token is {token}."), assistant(f"I will use {token}.")]
    assert memory.remember_conversation(turns).masked == 2
    assert statuses(memory.remember_conversation(turns)) == ["known", "known"]
    exported = "".join(memory.export())
    assert "deploy token" in exported and token not in exported


def test_erasing_a_claim_takes_its_turn_for_good_and_spares_the_other_claims(memory):
    turns = [user("My locker code is 4471. I work as a cooper."), assistant("Noted.")]
    code, _ = memory.remember_conversation(turns, thread="t").claims
    memory.erase(code.memory.id)
    memory.remember_conversation(turns, thread="t")
    assert (texts(memory.list()), transcript(memory)) == (["I work as a cooper."], ["Noted."])
    assert memory.check().violations == []


def test_an_erased_claim_leaves_a_later_one_of_its_turn_that_quoted_it(memory):
    said = "My doctor is Wim Achterberg. Can you write a reminder? He works in Ghent."
    doctor, where = memory.remember_conversation([user(said)]).claims
    assert "Achterberg" in where.memory.text
    memory.erase(doctor.memory.id)
    assert texts(memory.list()) == ["He works in Ghent."] and memory.check().violations == []


def test_erasing_a_turn_takes_its_claims_and_its_words_from_those_that_quote_it(memory, cypher):
    turns = [assistant("What are the payment terms at Quillfeather?"), user("45 days")]
    asked, answered = memory.remember_conversation(turns).turns
    memory.erase(asked.memory_id)
    assert texts(memory.list()) == ["45 days"]
    held = cypher("MATCH (n {namespace: $n}) RETURN properties(n)", n=memory.namespace)
    assert "Quillfeather" not in str(held) and memory.check().violations == []
    memory.erase(answered.memory_id)
    assert texts(memory.list()) == []


def test_a_conversation_survives_export_and_import(memory, moved, connect):
    copy = connect()
    copy.import_export(list(memory.export()))
    question = "Where do I live?"
    assert texts(copy.recall(question)) == texts(memory.recall(question))
    again = copy.remember_conversation([user(moved[0], MARCH)], thread="dinner")
    assert statuses(again) == ["known"] and copy.check().violations == []


def test_subjects_and_filters_reach_turns_and_claims(memory):
    for name in ("ana", "bo"):
        turns = [user("I keep bees."), assistant("Bees need water.")]
        memory.remember_conversation(turns, subject=name, metadata={"who": name})
    for scope in ({"subject": "ana"}, {"where": {"who": "ana"}}):
        assert [x.memory.subject for x in memory.recall("bees", **scope)] == ["ana", "ana"]
    memory.erase(subject="ana")
    assert {each.subject for each in memory.list(states=["active", "transcript"])} == {"bo"}


def test_a_turn_is_no_belief(memory, clock):
    [turn] = memory.remember_conversation([assistant("Bees need water.")]).turns
    for change in (memory.retract, lambda id: memory.remember("No.", supersedes=id)):
        with pytest.raises(FailedPreconditionError, match="not a belief"):
            change(turn.memory_id)
    memory.feedback(memory.recall("What do bees need?").recall_id, helpful=False)
    clock.advance(days=900)
    memory.maintain()
    assert memory.get(turn.memory_id).state == "transcript"
