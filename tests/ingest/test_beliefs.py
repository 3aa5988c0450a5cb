"""Current truth and nothing wrongly lost, as judged with no hints from the caller."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

JANUARY, MARCH, APRIL, JUNE = (datetime(2025, month, 1, tzinfo=UTC) for month in (1, 3, 4, 6))


def recalled(memory, query, **options):
    return [hit.memory.text for hit in memory.recall(query, peek=True, **options)]


def active(memory):
    return [each.text for each in memory.list()]


def test_a_new_value_retires_the_old_with_a_pointer(memory):
    alder = memory.remember("The build host is alder.")
    birch = memory.remember("The build host is birch.")

    assert birch.outcome == "superseded"
    assert [each.id for each in birch.retired] == [alder.memory.id]
    assert recalled(memory, "Which host builds?") == ["The build host is birch."]
    assert memory.get(alder.memory.id).retired_by == birch.memory.id


@pytest.mark.parametrize(("then", "outcome"), [(JANUARY, "merged"), (MARCH, "created")])
def test_a_purchase_at_the_same_price_is_a_repeat_only_on_the_same_day(memory, then, outcome):
    memory.remember("I paid £6 for parking today.", observed_at=JANUARY)

    assert memory.remember("Parking cost me £6 today.", observed_at=then).outcome == outcome


def test_a_correction_in_other_words_retires(memory):
    memory.remember("The team never deploys on Fridays.")
    memory.remember("Friday deploys are now routine.")
    memory.maintain()

    assert active(memory) == ["Friday deploys are now routine."]


@pytest.mark.parametrize("in_one_batch", [False, True])
@pytest.mark.parametrize(
    "first, second",
    [
        ("Caching is enabled.", "Caching is disabled."),
        ("The cellar door is unlocked.", "The cellar door is locked."),
    ],
)
def test_a_belief_that_returns_is_a_new_period(memory, in_one_batch, first, second):
    texts = [first, second, first]
    results = memory.remember_many(texts) if in_one_batch else [memory.remember(t) for t in texts]

    periods = memory.history(results[0].memory.id)
    assert active(memory) == [first]
    assert [each.memory.text for each in periods] == texts
    assert [each.memory.retired_by for each in periods] == [
        periods[1].memory.id,
        periods[2].memory.id,
        "",
    ]


def test_a_late_old_fact_slots_into_the_chain(memory):
    memory.remember("The plan is Gold.", observed_at=JUNE)
    late = memory.remember("The plan is Basic.", observed_at=JANUARY)

    assert late.outcome == "backfilled"
    assert recalled(memory, "Which plan?") == ["The plan is Gold."]
    assert recalled(memory, "Which plan?", as_of=MARCH) == ["The plan is Basic."]


def test_a_late_fact_finds_its_place_in_a_long_chain(memory):
    days = [datetime(2025, 1, day, tzinfo=UTC) for day in range(1, 30)]
    notes = [{"text": f"The quota is {100 + day.day} GB.", "observed_at": day} for day in days]
    late = notes.pop(11)
    memory.remember_many(notes)

    periods = memory.history(memory.remember(**late).memory.id)

    assert [each.memory.valid_from for each in periods] == days
    assert [each.memory.valid_to for each in periods] == [*days[1:], None]


def test_a_late_note_is_held_against_more_beliefs_than_a_timely_one(memory):
    posts = {"chair": "Ines", "coach": "Otto", "secretary": "Mara", "captain": "Ben", "cox": "Li"}
    judged = {}
    for subject, at in (("late", JANUARY), ("timely", JUNE)):
        for post, name in posts.items():
            memory.remember(f"The club's {post} is {name}.", observed_at=MARCH, subject=subject)
        note = memory.remember("The club's treasurer is Ruth.", observed_at=at, subject=subject)
        judged[subject] = note.pairs_judged

    assert judged["late"] == len(posts) > judged["timely"]


def test_only_the_current_value_of_a_much_changed_fact_is_recalled(memory):
    for value in range(10, 41):
        memory.remember(f"The storage quota is {value} GB.")

    assert recalled(memory, "What is the storage quota?", limit=3) == [
        "The storage quota is 40 GB."
    ]


def test_a_replay_does_not_bring_back_an_old_value(memory):
    first = memory.remember("Limit is 5.", request_id="a")
    memory.remember("Limit is 9.")
    replay = memory.remember("Limit is 5.", request_id="a")

    assert active(memory) == ["Limit is 9."]
    assert replay.replayed
    assert (replay.memory.id, replay.observation.id, replay.outcome) == (
        first.memory.id,
        first.observation.id,
        "created",
    )


@pytest.mark.parametrize(
    "texts",
    [
        ["Billing uses Postgres.", "Billing uses Redis.", "Search uses Postgres."],
        ["Rack 14 is full.", "Rack 15 is full."],
        ["倉庫は月曜日に開きます。", "倉庫は火曜日に開きます。"],
    ],
)
def test_compatible_facts_all_stay(memory, texts):
    for text in texts:
        memory.remember(text)

    assert active(memory) == texts


def test_a_note_of_several_facts_loses_only_the_one_that_changed(memory):
    rest = "Backups run at two. Logs are kept for a year."
    whole = memory.remember(f"The build host is alder. {rest}")
    change = memory.remember("The build host is birch.")
    memory.maintain()

    assert memory.get(whole.memory.id).retired_by == change.memory.id
    [kept] = set(active(memory)) - {change.memory.text}
    assert rest in kept and "alder" not in kept


def test_a_paraphrase_merges_and_its_wording_stays_searchable(memory):
    first = memory.remember("The office opens at eight in the morning.")
    second = memory.remember("The office opens at 8 am.")

    assert (second.outcome, second.memory.id) == ("merged", first.memory.id)
    assert 0 < second.novelty < 0.5
    assert second.memory.observation_count == 2
    [period] = memory.history(first.memory.id)
    assert [each.text for each in period.observations][1] == "The office opens at 8 am."
    assert [each.action for each in period.events] == ["merge"]


def test_two_hundred_repeats_are_one_memory(memory):
    memory.remember_many(["The heartbeat check passed."] * 200)
    memory.remember("The heartbeat check runs on the host larch.")

    assert [each.observation_count for each in memory.list()] == [200, 1]
    assert "larch" in recalled(memory, "Which host runs the heartbeat check?")[0]


def test_repeats_merge_across_writes_batches_clients_and_replicas(memory, connect, own_service):
    text = "The loading dock closes at six."
    replica = own_service()
    clients = [connect(memory.namespace) for _ in range(8)]
    clients += [connect(memory.namespace, to=replica) for _ in range(8)]

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda client: client.remember(text), clients))
    memory.remember(text)
    memory.remember_many([text, "The  loading dock closes at six. "])

    assert [each.observation_count for each in memory.list()] == [19]


def test_beliefs_about_different_subjects_never_meet(memory):
    memory.remember("The plan is Gold.", subject="a")
    memory.remember("The plan is Basic.", subject="b")
    memory.remember("The plan is Gold.", subject="c")

    assert len(active(memory)) == 3


def test_first_person_notes_belong_to_their_source(memory):
    memory.remember("I live in Oslo.", source="a")
    memory.remember("I live in Lima.", source="b")
    memory.remember("I live in Oslo.", source="c")
    assert len(active(memory)) == 3

    memory.remember("I live in Quito.", source="a")
    assert {each.source: each.text for each in memory.list()} == {
        "a": "I live in Quito.",
        "b": "I live in Lima.",
        "c": "I live in Oslo.",
    }


def test_retracting_a_belief_does_not_revive_the_one_before(memory):
    memory.remember("The build host is alder.")
    birch = memory.remember("The build host is birch.").memory
    memory.retract(birch.id, reason="Builds moved to the cloud.")

    assert recalled(memory, "Which host builds?") == []
    assert [each.reason for each in memory.history(birch.id)] == [
        "build host: alder → birch",
        "Builds moved to the cloud.",
    ]


def test_unjudged_notes_are_never_retired_by_the_judge(memory):
    memory.remember("The build host is alder.", judge=False)
    judged = memory.remember("The build host is birch.")
    unjudged = memory.remember("The build host is cedar.", judge=False)

    assert len(active(memory)) == 3
    assert judged.pairs_judged == unjudged.pairs_judged == 0


@pytest.mark.parametrize("vouching", [{"pinned": True}, {"key": "host"}])
def test_the_judge_only_disputes_what_the_caller_vouched_for(memory, vouching):
    alder = memory.remember("The build host is alder.", **vouching).memory
    birch = memory.remember("The build host is birch.")

    assert birch.outcome == "disputed"
    hits = memory.recall("Is alder the build host?")
    assert [(hit.memory.id, hit.memory.disputed_by) for hit in hits] == [
        (birch.memory.id, [alder.id]),
        (alder.id, [birch.memory.id]),
    ]

    settled = memory.resolve(birch.memory.id, alder.id)
    assert (settled.loser.retired_by, settled.winner.disputed_by) == (birch.memory.id, [])


def test_a_restored_belief_is_not_retired_by_the_same_rival_again(memory):
    alder = memory.remember("The build host is alder.").memory
    birch = memory.remember("The build host is birch.").memory
    restored = memory.restore(alder.id)

    assert (restored.state, restored.retired_by, restored.valid_to) == ("active", "", None)
    assert memory.remember("The build host is birch.").memory.id == birch.id
    assert memory.remember("Birch is the build host.").memory.id == birch.id
    assert len(active(memory)) == 2


def test_restoring_an_observation_undoes_its_merge(memory):
    first = memory.remember("The office opens at eight in the morning.")
    second = memory.remember("The office opens at 8 am.")
    apart = memory.restore(second.observation.id)

    assert [(each.text, each.observation_count) for each in memory.list()] == [
        ("The office opens at eight in the morning.", 1),
        ("The office opens at 8 am.", 1),
    ]
    assert memory.remember("The office opens at 8 am.").memory.id == apart.id != first.memory.id
