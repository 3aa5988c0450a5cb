"""What each phase of a dream does to the graph, and what its abstractions say."""

from datetime import timedelta
from random import Random

import pytest
from recurring_notes import ABOUT_THE_API, BATCH_JOBS, SLOW_API

from ebbtide.abstraction.editing import Abstractor
from ebbtide.upkeep.dream import DREAM
from ebbtide_graph.abstraction import families

CLUSTER, REFINE, CREATE, CONNECT, SCORE, ABSTRACT = DREAM.phases


@pytest.fixture
def run(service, memory):
    """Runs jobs to their end, and returns how much they examined."""

    async def run_all(jobs):
        examined, context = 0, service.context
        await context.usage.flush()
        for job in jobs:
            cursor, is_done = None, False
            while not is_done:
                page = await context.editor.edit(
                    memory.namespace,
                    lambda draft, job=job, cursor=cursor: job.run_page(context, draft, cursor),
                    run_id="run_test",
                )
                examined, cursor, is_done = examined + page.examined, page.cursor, not page.cursor
        return examined

    return lambda *jobs: service.run(run_all(jobs))


@pytest.fixture
def stored(service, memory):
    store = service.context.store
    return lambda each: service.run(store.views(memory.namespace, [each]))[each].memory


@pytest.fixture
def associated(cypher):
    query = "MATCH (:Memory {id: $id})-[:ASSOCIATED]-(other) RETURN other.id AS id"
    return lambda each: {row["id"] for row in cypher(query, id=each)}


def write(memory, texts, **options):
    notes = ({"text": each, "judge": False, **options} for each in texts)
    return [each.memory.id for each in memory.remember_many(notes)]


def timeouts(numbers, service="billing"):
    return [
        f"Request {4100 + n} to the {service} API timed out after {900 + n} ms." for n in numbers
    ]


def abstractions(memory):
    return [each for each in memory.list() if each.is_abstraction]


def test_cluster_ties_a_new_memory_to_its_nearest_in_its_subject(memory, run, associated):
    old, far = write(memory, ["Billing uses Postgres.", "The shed roof leaks."])
    write(memory, ["Billing uses Redis."], subject="other")
    run(*DREAM.phases)
    [new] = write(memory, ["Billing uses Redis."])
    run(CLUSTER)
    assert (associated(new), associated(far)) == ({old}, set())


def test_refine_takes_the_best_wording_and_keeps_the_first(memory, run, stored):
    first, usual = "Backups run each night.", "The backups are run every night."
    results = memory.remember_many({"text": each} for each in (first, usual, usual, usual))
    [memory_id] = {each.memory.id for each in results}
    run(CLUSTER, REFINE)
    assert (stored(memory_id).text, stored(memory_id).first_wording) == (usual, first)
    [period] = memory.history(memory_id)
    assert (period.observations[0].text, period.events[-1].action) == (first, "refine")


def test_create_establishes_only_what_fits_nowhere(memory, run, stored):
    ids = write(memory, ["The shed roof leaks.", *timeouts(range(3))])
    run(CLUSTER, REFINE, CREATE)
    assert [stored(each).marks.provisional for each in ids] == [False, True, True, True]


def test_connect_joins_related_memories_in_use(memory, run, associated):
    texts = ["The van needs tyres.", "Tyres are kept in the shed.", "Payday is on the 25th."]
    van, shed, _ = write(memory, texts)
    run(*DREAM.phases)
    assert associated(van) == set()
    for text in texts:
        memory.recall(text, limit=1)
    run(CONNECT)
    assert associated(van) == {shed}


def test_score_reviews_only_what_was_used(memory, run, stored, clock):
    used, idle = write(memory, ["The van needs tyres.", "Payday is on the 25th."])
    before = stored(idle)
    clock.advance(days=10)
    memory.recall("Does the van need tyres?", limit=1)
    run(SCORE)
    usage = stored(used).usage
    assert usage.stability > 2 * before.usage.stability and not usage.unscored_uses
    assert stored(idle) == before


def test_abstract_folds_a_template_and_loses_no_answer(memory):
    texts = timeouts(range(40))
    ids = [each.memory.id for each in memory.remember_many({"text": each} for each in texts)]
    memory.maintain()
    [only] = memory.list()
    assert only.text.startswith(
        "Request <4100 to 4139> to the billing API timed out after <900 to 939> ms. Seen 40 times"
    )
    assert only.importance > 0.6 and memory.history(only.id)[0].source_ids == sorted(ids)
    assert memory.maintain().changed == memory.dream().changed == 0
    assert [each.memory.id for each in memory.recall("Does billing time out?")] == [only.id]
    detail = memory.recall("What happened to request 4117?")[0].memory
    assert (detail.text, detail.abstraction_id) == (texts[17], only.id)


def test_loose_paraphrases_end_as_one_result(memory):
    memory.remember_many({"text": each} for each in SLOW_API[:3])
    memory.dream()
    [hit] = memory.recall("Is the API slow?")
    [period] = memory.history(hit.memory.id)
    sources = [memory.get(each) for each in period.source_ids] or [hit.memory]
    assert sum(each.observation_count for each in sources) == 3


@pytest.mark.parametrize("judge", [True, False])
def test_cases_7_to_9_facts_that_look_alike_outlast_five_dreams(memory, clock, judge):
    genres = ["jazz", "rock", "folk", "soul", "pop", "punk", "dance", "choral"]
    facts = [
        *("Billing uses Postgres.", "Billing uses Redis.", "Search uses Postgres."),
        *("The van needs tyres.", "Tyres are kept in the shed.", "The shed roof leaks."),
        *(f"Rack {number} is full." for number in range(14, 20)),
        *(f"The code for locker {number} is {number * 613}." for number in range(2, 8)),
        *(f"I like {x} music." for x in genres),
        *(f"{x} was born in {1980 + len(x)}." for x in ["Al", "Ben", "Cleo", "Diego", "Emilia"]),
    ]
    write(memory, facts, judge=judge)
    for _ in range(5):
        memory.dream()
        clock.advance(days=20)
    assert [each.text for each in memory.list()] == facts


def test_states_about_different_things_never_fold_by_template(memory):
    forms = [
        "Ana: Desk {} is by window {}.",
        "Room {} seats {} people.",
        "Server web-{} is at 10.0.0.{}.",
        "Locker {} code: 88{}",
        "Cow {} takes {} scoops",
        "Blood sample {} weighs {} g.",
        "Pallet {} might go to depot {}.",
    ]
    facts = [form.format(n, n * 7 % 11) for form in forms for n in range(31, 35)]
    write(memory, facts)
    memory.dream()
    assert [each.text for each in memory.list()] == facts


def test_readings_of_one_thing_fold_and_keep_growing(memory):
    for loads in ((81, 64, 70), (77,)):
        write(memory, [f"The load on web-{n} is {load + n}%." for load in loads for n in (3, 4)])
        memory.dream()
    assert sorted(each.text.partition("Latest: ")[2] for each in memory.list()) == [
        "“The load on web-3 is 80%.”",
        "“The load on web-4 is 81%.”",
    ]


@pytest.mark.parametrize(("misread", "active"), [(1, 1), (4, 5)])
def test_most_of_a_template_decide_its_kind(memory, cypher, misread, active):
    ids = write(memory, timeouts(range(5)))
    cypher(
        "MATCH (m:Memory) WHERE m.id IN $ids SET m.reading = replace(m.reading, 'event', 'state')",
        ids=ids[:misread],
    )
    assert [memory.get(each).kind for each in ids].count("state") == misread
    memory.dream()
    assert len(list(memory.list())) == active


def test_a_memory_says_its_kind(memory):
    kinds = {
        "I work nights.": "state",
        "Sold the van yesterday.": "event",
        "GET /orders/1 returned 200 in 31 ms": "event",
        "We might move the launch to April.": "tentative",
        "Thanks, can you help me with that?": "talk",
        "仓库周三盘点库存": None,
    }
    assert {text: memory.remember(text).memory.kind for text in kinds} == kinds
    assert memory.recall("Do I work nights?")[0].memory.kind == "state"


def test_a_weekly_incident_becomes_one_abstraction_that_names_its_day(memory, clock):
    times = [clock.now - timedelta(weeks=30 - week) for week in range(30)]
    memory.remember_many(
        {"text": f"The cold room door stood open for {9 + n * 7 % 31} minutes.", "observed_at": at}
        for n, at in enumerate(times)
    )
    memory.maintain()
    [pattern] = memory.list()
    assert (pattern.observation_count, pattern.kind) == (30, None)
    assert f"mostly on {times[0]:%A}s (100%)" in pattern.text


def test_small_talk_is_no_topic_of_a_pattern(memory, clock):
    for week, text in enumerate(timeouts(range(12))):
        at = clock.now - timedelta(weeks=12 - week)
        write(memory, [text, "Okay, thanks!"], observed_at=at)
    memory.dream()
    [pattern] = abstractions(memory)
    assert "mostly on" in pattern.text and "often" not in pattern.text


def test_what_is_rare_severe_or_vouched_for_is_never_folded(memory, clock):
    line = "GET /orders/{} returned {} in {} ms".format
    write(memory, [line(n, 200, 30 + n) for n in range(20)], metadata={"zone": "east"})
    apart = write(memory, [line(50, 500, 31), line(51, 200, 9000)], metadata={"zone": "east"})
    for number, options in enumerate(
        [
            {"importance": 0.9},
            {"importance": 0.1},
            {"pinned": True},
            {"key": "last-order"},
            {"subject": "customer-17"},
            {"expires_at": clock.now + timedelta(days=9)},
            {"metadata": {"zone": "east", "level": "error"}},
            {"metadata": {"zone": "west"}},
        ]
    ):
        options = {"metadata": {"zone": "east"}, **options}
        apart += write(memory, [line(60 + number, 200, 33)], **options)
    memory.dream()
    [folded] = abstractions(memory)
    assert "Seen 20 times" in folded.text
    assert [memory.get(each).abstraction_id for each in apart] == [""] * len(apart)


def test_a_series_of_one_value_says_which_came_last(memory):
    write(memory, [f"Deployed version 2.{number}.0." for number in (8, 10, 9)])
    memory.dream()
    assert abstractions(memory)[0].text.endswith("Latest: “Deployed version 2.9.0.”")


def test_a_much_repeated_note_does_not_swallow_a_fact_near_it(memory):
    write(memory, ["The API is slow."] * 20 + ["The API is slow on the reports page."])
    memory.dream()
    assert len(list(memory.list())) == 2


def test_two_speakers_are_never_one_abstraction(memory):
    for source in ("ana", "bo"):
        write(memory, [f"I walked {len(source)}{n} km." for n in range(3)], source=source)
    memory.dream()
    assert sorted(each.source for each in abstractions(memory)) == ["ana", "bo"]


def test_an_abstraction_absorbs_keeps_its_versions_and_is_rebuilt(memory, cypher):
    ids = write(memory, timeouts(range(3)))
    memory.dream()
    [first] = abstractions(memory)
    ids += write(memory, timeouts([50]))
    memory.dream()
    [grown] = memory.list()
    assert grown.id == first.id and "4150" in grown.text and grown.importance > first.importance
    versions = [each.text for each in memory.history(first.id)[0].observations]
    assert versions == [first.text, grown.text]
    passages = cypher("MATCH (:Memory {id: $id})<-[:OF]-(p) RETURN p.text AS text", id=first.id)
    assert first.text not in [each["text"] for each in passages]

    memory.retract(ids.pop())
    write(memory, timeouts([0]), pinned=True)
    memory.dream()
    assert "Request <4101 or 4102>" in memory.get(first.id).text
    assert memory.history(first.id)[0].source_ids == sorted(ids[1:])

    memory.retract(ids.pop())
    memory.dream()
    assert [each.id for each in memory.list()] == ids


def test_abstractions_of_one_event_get_an_abstraction_of_their_own(memory):
    for number, name in enumerate(("billing", "search", "mail", "orders", "ledger")):
        write(memory, timeouts(range(3 * number, 3 * number + 3), name))
    memory.dream()
    [parent] = memory.list()
    assert all(name in parent.text for name in ("billing", "ledger", "Seen 15 times"))
    assert all(memory.get(x).is_abstraction for x in memory.history(parent.id)[0].source_ids)

    [late] = write(memory, timeouts([77], "mail"))
    memory.dream()
    assert "Seen 16 times" in memory.get(parent.id).text
    assert memory.recall("request 4177")[0].memory.id == late


def test_the_insight_outlives_details_of_little_value(memory, clock):
    write(memory, timeouts(range(30)), importance=0.3)
    few = write(memory, [f"Cron job {n} exited." for n in range(3)], importance=0.25)
    memory.maintain()
    assert len(abstractions(memory)) == 2
    clock.advance(days=365)
    memory.maintain()
    [kept] = memory.list()
    assert "billing" in kept.text
    assert {memory.get(each).state for each in few} == {"archived"}


def test_an_unhelpful_abstraction_is_split_and_does_not_form_again(memory):
    write(memory, [f"Job {n} failed on web-{n % 2}." for n in range(100, 108)])
    memory.dream()
    [general] = memory.list()
    for _ in range(3):
        memory.feedback(general.id, helpful=False)
    memory.maintain()
    parts = list(memory.list())
    assert sorted(each.text.partition(" on ")[2][:5] for each in parts) == ["web-0", "web-1"]
    write(memory, ["Job 300 failed on web-1."])
    memory.dream()
    assert [each.text for each in abstractions(memory)] == [each.text for each in parts]


def test_a_spread_out_abstraction_is_split_by_meaning(memory, service):
    slow, jobs = write(memory, SLOW_API[:5]), write(memory, BATCH_JOBS)

    async def lump_together(draft):
        abstractor = Abstractor(service.context, draft)
        abstractor.form(await draft.load(slow + jobs), "A test.", shape=None, cohesion=0.3)
        await abstractor.finish()

    service.run(service.context.editor.edit(memory.namespace, lump_together))
    assert memory.maintain().actions["split"] == 1
    parts = [memory.history(each.id)[0].source_ids for each in memory.list()]
    assert sorted(parts, key=len) == [sorted(jobs), sorted(slow)]


def test_a_large_family_costs_no_more_and_claims_only_what_it_knows(memory, run, monkeypatch):
    monkeypatch.setattr(families, "SAMPLE", 10)
    ids = write(memory, timeouts(range(60)))
    run(*DREAM.phases)
    write(memory, timeouts(range(60, 63)))
    assert run(*DREAM.phases) < 15
    assert "at least 63 times" in abstractions(memory)[0].text
    memory.retract(ids[0])
    run(*DREAM.phases)
    assert "at least 62 times" in abstractions(memory)[0].text


def test_a_preview_over_several_pages_is_what_then_happens(memory, monkeypatch):
    monkeypatch.setattr("ebbtide.abstraction.abstract.TEMPLATE_PAGE", 22)
    monkeypatch.setattr("ebbtide.abstraction.abstract.MEANING_PAGE", 4)
    monkeypatch.setattr(CLUSTER, "page_size", 4)
    write(memory, [*timeouts(range(20)), *(f"Cron job {n} exited." for n in range(5)), "Hello."])
    preview = memory.dream(dry_run=True).actions
    assert not abstractions(memory)
    done = memory.dream().actions
    assert (preview["compress"], preview["abstract"]) == (done["compress"], done["abstract"])
    assert (done["compress"], done["abstract"]) == (25, 2)


def write_complaints(memory, clock, *, on_tuesdays, judge):
    random = Random(1)
    today = clock.now.replace(hour=0, minute=0)
    start = today - timedelta(days=today.weekday() - 1, weeks=11)
    notes = [(BATCH_JOBS[week % 4], start + timedelta(weeks=week, hours=9)) for week in range(10)]
    for number, text in enumerate(random.sample(SLOW_API, 50)):
        day = 7 * (number % 10) + (0 if number < 40 else random.randrange(1, 7))
        day = day if on_tuesdays else number * 70 // 50
        notes.append((text, start + timedelta(days=day, hours=random.uniform(0, 23))))
    memory.remember_many(
        {"text": text, "observed_at": at, "judge": judge}
        for text, at in sorted(notes, key=lambda each: each[1])
    )


@pytest.mark.parametrize("judge", [True, False])
def test_fifty_complaints_become_one_memory_with_their_pattern(memory, clock, judge):
    write_complaints(memory, clock, on_tuesdays=True, judge=judge)
    memory.dream()
    [pattern] = [each for each in abstractions(memory) if "API" in each.text]
    assert "mostly on Tuesdays" in pattern.text and "“batch job”" in pattern.text
    assert len([each for each in memory.list() if "API" in each.text]) <= 6

    clock.advance(days=365)
    memory.maintain()
    assert memory.recall("When is the API slow?")[0].memory.id == pattern.id


def test_the_same_fifty_spread_evenly_claim_no_pattern_and_take_no_other_fact(memory, clock):
    write_complaints(memory, clock, on_tuesdays=False, judge=False)
    facts = write(memory, ABOUT_THE_API)
    memory.dream()
    [plain] = abstractions(memory)
    assert not any(word in plain.text for word in ("mostly", "often", "batch"))
    assert {memory.get(each).state for each in facts} == {"active"}


def test_one_sentence_that_returns_each_week_gets_its_pattern_too(memory, clock):
    times = [clock.now - timedelta(weeks=1 + number // 3) for number in range(24)]
    memory.remember_many({"text": "The VPN dropped.", "observed_at": each} for each in times)
    memory.dream()
    [pattern] = memory.list()
    assert f"mostly on {times[0]:%A}s (100%)" in pattern.text
