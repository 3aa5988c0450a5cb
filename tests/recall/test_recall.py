"""Recall through the service: what it finds, what it leaves out, and in what order."""

from datetime import UTC, datetime, timedelta
from itertools import product

import pytest

from ebbtide_graph.records import Edge, EdgeType

JANUARY, MARCH, JUNE = (datetime(2025, month, 10, tzinfo=UTC) for month in (1, 3, 6))
THINGS = ["ladder", "kettle", "bicycle", "lantern", "piano", "tractor", "canoe", "mirror"]
PLACES = ["attic", "barn", "cellar", "garage", "porch", "shed", "studio", "yard"]
FATES = ["was sold from", "needs repair in", "got a new owner near", "is gathering dust in"]
CLUTTER = [f"The {a} {b} the {c}." for a, b, c in product(THINGS, FATES, PLACES)]


def store(memory, notes, **fields):
    """Keeps the judge out, so that these tests are about recall alone."""
    rows = [{"text": each} if isinstance(each, str) else each for each in notes]
    results = memory.remember_many([{"judge": False, **fields, **row} for row in rows])
    return [result.memory.id for result in results]


def texts(hits):
    return [hit.memory.text for hit in hits]


def ids(hits):
    return [hit.memory.id for hit in hits]


def test_a_note_is_found_by_meaning_and_says_why(memory):
    store(memory, [*CLUTTER[::9], "Our beagle sleeps in the hall."])
    hits = memory.recall("What dog do we have?")
    assert hits[0].memory.text == "Our beagle sleeps in the hall."
    assert not hits[0].weak and "meaning" in hits[0].why.summary
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    for hit in hits:
        assert 0 <= hit.score <= 1 and sum(hit.why.parts.values()) == pytest.approx(hit.score)


def test_an_unrelated_question_gets_only_weak_hits_and_uses_nothing(memory, service):
    store(memory, CLUTTER[::9])
    hits = memory.recall("What is the boiling point of nitrogen?")
    assert hits and all(hit.weak and hit.score < 0.3 for hit in hits)
    service.run(service.context.usage.flush())
    assert not any(each.use_count for each in memory.list())


def test_an_empty_namespace_has_no_hits(memory):
    assert memory.recall("anything") == []


def test_an_identifier_picks_its_note_from_lookalikes(memory):
    notes = [f"Parcel R{rack}-M{shelf}-N7 was scanned." for rack in range(9) for shelf in range(9)]
    store(memory, notes)
    for code in ("R3-M5-N7", "R5-M3-N7", "R8-M0-N7"):
        assert texts(memory.recall(f"Where is {code}?", 1)) == [f"Parcel {code} was scanned."]


@pytest.mark.parametrize(
    "query",
    [
        "src/app",
        "C++ (old",
        "a AND",
        '"',
        "*",
        "\\",
        "scope:x OR text:*",
        "the",
        "30 February 2024",
        "999 years ago",
        pytest.param(" ".join(f"w{n}" for n in range(1200)), id="1200 words"),
    ],
)
def test_a_query_is_plain_text(memory, query):
    store(memory, ["The code lives in src/app.", "The C++ (old) client is frozen."])
    hits = memory.recall(query)
    assert len(hits) == 2
    if query in ("src/app", "C++ (old"):
        assert query in hits[0].memory.text


@pytest.mark.parametrize("query", ["盘点", "什么时候盘点"])
def test_chinese_is_found_by_part_of_a_sentence(memory, query):
    store(memory, ["会议改到下午", "仓库周三盘点库存", "打印机没有墨水了"])
    [hit] = memory.recall(query, 1)
    assert hit.memory.text == "仓库周三盘点库存"


def test_a_long_note_is_found_by_its_last_sentence_and_crowds_nothing_out(memory):
    long = " ".join(CLUTTER * 2) + " The spare key is under the heron statue."
    long_id, short_id = store(memory, [long, "The canoe leaks."])
    hit = memory.recall("Where is the spare key?")[0]
    assert hit.memory.id == long_id and not hit.weak
    assert set(ids(memory.recall("What is gathering dust in the shed?"))) == {long_id, short_id}


def test_a_small_tenant_and_a_small_subject_are_found_beside_a_large_one(connect):
    large, small = connect(), connect()
    store(large, [f"Printer {number} is out of toner." for number in range(400)])
    store(large, ["The scanner by the printer jams."], subject="annex")
    store(small, ["Our plotter prints on rolls."])
    question = "Which printer is out of toner?"
    assert texts(small.recall(question)) == ["Our plotter prints on rolls."]
    assert texts(large.recall(question, subject="annex")) == ["The scanner by the printer jams."]
    assert len(large.recall(question, 300)) == 300


def test_only_the_current_value_is_recalled_and_as_of_gives_the_one_before(memory):
    days = [JANUARY + timedelta(days=day) for day in range(31)]
    notes = [{"text": f"The quota is {n} GB.", "observed_at": at} for n, at in enumerate(days)]
    store(memory, notes, key="quota")
    store(memory, ["Quota reviews are held in spring."], observed_at=JUNE)
    assert texts(memory.recall("What is the quota?", 3))[0] == "The quota is 30 GB."
    assert len(memory.recall("What is the quota?", 3)) == 2
    assert texts(memory.recall("quota", as_of=days[7])) == ["The quota is 7 GB."]
    just_before = days[7] - timedelta(microseconds=1)
    assert texts(memory.recall("quota", as_of=just_before)) == ["The quota is 6 GB."]
    assert memory.recall("quota", as_of=JANUARY - timedelta(seconds=1)) == []
    assert len(memory.recall("quota", 100, states=["retired"])) == 30


def test_the_clock_ends_a_belief_before_upkeep_notices(memory, clock):
    note = store(memory, ["The gate code is 4471."], expires_at=clock.now + timedelta(days=1))
    during = clock.now
    assert ids(memory.recall("gate code")) == note
    assert memory.recall("gate code", states=["retired"]) == []
    clock.advance(days=2)
    assert memory.recall("gate code") == memory.recall("gate code", states=["active"]) == []
    assert ids(memory.recall("gate code", states=["retired"])) == note
    assert ids(memory.recall("gate code", as_of=during)) == note


@pytest.mark.parametrize(
    "where",
    [
        {"team": "web"},
        {"source": "audit"},
        {"size": {"gte": 7}},
        {"size": {"gt": 6, "lt": 8}, "team": {"in": ["web", "data"]}},
        {"observed_at": {"lte": JANUARY}},
    ],
)
def test_a_selective_filter_fills_the_limit(memory, where):
    store(memory, CLUTTER[:64], metadata={"team": "ops", "size": 1}, observed_at=JUNE)
    wanted = store(
        memory,
        ["Tax is filed in April.", "Bees swarm in May.", "Rent went up.", "Lunch is at noon."],
        metadata={"team": "web", "size": 7},
        source="audit",
        observed_at=JANUARY,
    )
    hits = memory.recall("Which ladder needs repair?", 3, where=where)
    assert len(hits) == 3 and set(ids(hits)) < set(wanted)


def test_a_reply_is_found_through_the_question_before_it(memory):
    store(memory, CLUTTER[::5])
    turns = ["Which bakery made the wedding cake?", "That was Holloway's, on the corner."]
    store(memory, turns, thread="chat")
    hits = memory.recall("Who baked the cake for the wedding?", 2)
    assert sorted(texts(hits)) == sorted(turns)
    reply = hits[texts(hits).index(turns[1])]
    assert reply.why.parts["associations"] > 0 and not reply.weak


def test_a_link_brings_in_a_memory_but_never_a_hidden_one(memory):
    store(memory, CLUTTER[::5])
    cause, linked = store(memory, ["The checkout page times out.", "Call Marta on extension 12."])
    question = "Why does checkout time out?"
    assert linked not in ids(memory.recall(question, 2, peek=True))
    memory.link(cause, linked)
    assert ids(memory.recall(question, 2, peek=True)) == [cause, linked]
    memory.retract(linked, reason="She has left.")
    assert linked not in ids(memory.recall(question, 100))


def dispute(service, memory, older, newer):
    async def add(draft):
        draft.put_edge(Edge(type=EdgeType.CONTRADICTS, start=older, end=newer, at=draft.now))

    service.run(service.context.editor.edit(memory.namespace, add))


def test_the_newer_side_of_a_dispute_is_lifted_over_the_older(memory, service):
    older, _, newer = store(
        memory,
        [
            "The retro is held in the library.",
            "The retro is held every second week.",
            "Retrospectives moved to the canteen.",
        ],
    )
    question = "Is the retro held in the library?"
    before = memory.recall(question, peek=True)
    assert (before[0].memory.id, before[-1].memory.id) == (older, newer)
    dispute(service, memory, older, newer)
    after = memory.recall(question, peek=True)
    assert ids(after)[:2] == [newer, older]
    assert after[1].score == pytest.approx(before[0].score, abs=1e-3)


@pytest.mark.parametrize(
    ("question", "answer", "bystander"),
    [
        (
            "Where is the spare key to the greenhouse?",
            "The spare key to the greenhouse is under the third flagstone.",
            "Greenhouse tray 0 was watered and its vent key turned.",
        ),
        ("When does the shop close?", "The shop closes at six.", "The shop has a new awning."),
        ("Who services the lift?", "Orlo services the lift.", "The lift has a mirror."),
    ],
)
def test_a_newer_side_that_does_not_answer_stays_behind(
    memory, service, question, answer, bystander
):
    older, newer = store(memory, [answer, bystander])
    dispute(service, memory, older, newer)
    assert ids(memory.recall(question)) == [older, newer]


def test_activation_does_not_cross_a_dispute(memory, service):
    older, newer = store(memory, ["The checkout page times out.", "Bees swarm in May."])
    memory.link(older, newer)
    dispute(service, memory, older, newer)
    hits = memory.recall("Why does checkout time out?")
    assert ids(hits) == [older, newer] and "associations" not in hits[1].why.parts


@pytest.mark.parametrize("asked", ["on 10 March 2025", "on 2025-03-10", "in March", "yesterday"])
def test_a_date_in_the_question_finds_that_day_among_better_matches(memory, clock, asked):
    clock.set(MARCH + timedelta(days=1, hours=9))
    store(memory, [f"We had {dish} for dinner." for dish in THINGS + PLACES], observed_at=JANUARY)
    store(memory, [f"Dinner was eaten in the {place}." for place in PLACES], observed_at=JANUARY)
    store(memory, [f"No dinner in the {place} again." for place in PLACES], observed_at=JANUARY)
    wanted = store(memory, ["Supper was lentil soup."], observed_at=MARCH)
    assert wanted[0] in ids(memory.recall(f"What was for dinner {asked}?", 3))


@pytest.mark.parametrize("hour", [0.1, 3, 12, 23.5])
def test_the_day_asked_about_leads_the_next_whatever_the_hour(memory, clock, hour):
    then = MARCH + timedelta(hours=hour)
    clock.set(then + timedelta(days=1))
    wanted = store(memory, ["The trailer's rear axle broke on the ramp."], observed_at=then)
    later = store(memory, ["The handle broke."], observed_at=then + timedelta(days=1))
    assert ids(memory.recall("What broke yesterday?")) == wanted + later


def test_a_named_source_is_preferred(memory):
    [priya] = store(memory, ["I would rather meet in the morning."], source="Priya")
    [tomas] = store(memory, ["I would rather meet after lunch."], source="Tomas")
    assert ids(memory.recall("When does Priya like to meet?", peek=True)) == [priya, tomas]
    assert ids(memory.recall("When does Tomas like to meet?", peek=True)) == [tomas, priya]


def test_near_copies_do_not_fill_the_list(memory):
    store(memory, [f"The nightly backup failed on attempt {number}." for number in range(60)])
    [cause] = store(memory, ["Backups fail when the tape drive is full."])
    assert cause in ids(memory.recall("nightly backup failed", 5))


ALIKE = ["The staging database is backed up nightly.", "The staging database is backed up weekly."]
ALIKE_QUESTION = "How often is the staging database backed up?"


@pytest.mark.parametrize("favoured", [0, 1])
def test_importance_decides_between_equal_answers(memory, favoured):
    notes = [
        {"text": text, "importance": 0.9 if text == ALIKE[favoured] else 0.5} for text in ALIKE
    ]
    store(memory, notes)
    assert texts(memory.recall(ALIKE_QUESTION))[0] == ALIKE[favoured]


def test_feedback_turns_the_order(memory):
    store(memory, ALIKE)
    first, second = ids(memory.recall(ALIKE_QUESTION, peek=True))
    memory.feedback(second, helpful=True)
    assert ids(memory.recall(ALIKE_QUESTION, peek=True)) == [second, first]


def test_the_note_in_weekly_use_comes_to_lead(memory, clock, service):
    store(memory, [{"text": text, "subject": text} for text in ALIKE])
    idle, used = memory.recall(ALIKE_QUESTION, peek=True)
    for _ in range(13):
        clock.advance(days=7)
        memory.recall(ALIKE_QUESTION, subject=used.memory.subject)
    service.run(service.context.usage.flush())
    assert ids(memory.recall(ALIKE_QUESTION)) == ids([used, idle])


def test_fresh_important_noise_does_not_bury_an_old_answer(memory, clock):
    answer = store(memory, ["The canoe is insured with Harbour Mutual."], importance=0.3)
    clock.advance(days=365)
    store(memory, [each for each in CLUTTER if "canoe" in each], importance=1.0)
    assert ids(memory.recall("Who insures the canoe?", 1)) == answer


def test_a_forgotten_answer_ranks_last_of_the_answers_and_above_the_rest(memory):
    answers = [
        "Deploys run from the main branch.",
        "Deploys need two approvals.",
        "We deploy at 9.",
    ]
    store(memory, [*answers, "Bees swarm in May."])
    top = memory.recall("How do deploys run?")[0].memory.id
    memory.forget(top, reason="Beside the point.")
    hits = memory.recall("How do deploys run?")
    assert ids(hits).index(top) == 2 and "forgotten" in hits[2].why.summary


def test_a_hit_over_the_token_budget_gives_the_part_that_matched(memory, service):
    answer = "The spare key is under the heron statue."
    long = " ".join([*CLUTTER[:40], answer, *CLUTTER[40:80]])
    long_id, _ = store(memory, [long, "The canoe leaks."])
    for budget, part in {140: answer, 16: answer, 4: "spare key is under", 1: "spare"}.items():
        hits = memory.recall("Where is the spare key?", max_tokens=budget, peek=True)
        assert hits[0].memory.id == long_id and hits[0].cut
        assert part in hits[0].memory.text and hits[0].memory.text in long
        assert not any(hit.cut for hit in hits[1:])
        assert sum(map(service.context.embedder.count_tokens, texts(hits))) <= budget
    assert memory.get(long_id).text == long


def test_the_reranker_lifts_an_answer_over_an_echo_of_the_question(memory):
    answer = "About 3,400 people live in Alderby."
    store(memory, ["Nobody asked about the population of the town hall in Alderby.", answer])
    question = "What is the population of Alderby?"
    plain, reranked = (memory.recall(question, rerank=each, peek=True) for each in (False, True))
    assert texts(plain)[0] != answer and texts(reranked)[0] == answer
