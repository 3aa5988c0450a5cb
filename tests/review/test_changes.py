"""Listing and following changes of belief, disputes and subjects."""

import asyncio
import json
from datetime import timedelta
from itertools import islice

import grpc
import pytest

from ebbtide import AsyncClient, Client, errors
from ebbtide.api import service as serving
from ebbtide.api.embedded import running_service
from ebbtide.v1 import review_pb2 as pb
from ebbtide.v1.review_pb2_grpc import ReviewServiceStub
from ebbtide_graph import review

ALDER, BIRCH = "The build host is alder.", "The build host is birch."
TEA, COFFEE = "The morning drink is tea.", "The morning drink is coffee."


def told(changes):
    return [(each.action, each.made_by, each.text, each.other_text) for each in changes]


def set_levels(memory, levels, **fields):
    notes = [{"text": f"Level {n}", "key": "level", "judge": False, **fields} for n in levels]
    memory.remember_many(notes)


def test_a_change_has_both_texts_the_reason_the_confidence_and_its_maker(
    memory, literal_judge, clock
):
    alder, birch = (each.memory.id for each in memory.remember_many([ALDER, BIRCH]))
    set_levels(memory, [1, 2])
    memory.restore(alder, reason="We have two hosts.")
    memory.remember("The gate is open today.", expires_at=clock.now + timedelta(hours=1))
    literal_judge.is_quick = False
    memory.remember_many([TEA, COFFEE])
    clock.advance(hours=2)
    memory.maintain()
    [late] = memory.changes(since=clock.now - timedelta(hours=1), made_by="judge")
    memory.undo(late.run_id)

    changes = list(memory.changes())
    assert told(changes)[:5] == [
        ("retire", "judge", ALDER, BIRCH),
        ("retire", "caller", "Level 1", "Level 2"),
        ("restore", "caller", ALDER, BIRCH),
        ("retire", "judge", TEA, COFFEE),
        ("retire", "upkeep", "The gate is open today.", ""),
    ]
    assert ("restore", "upkeep", TEA, COFFEE) in told(changes)[5:]
    first, keyed, restored, *_ = changes
    assert (first.memory_id, first.other_id, first.confidence) == (alder, birch, 0.99)
    assert "alder" in first.reason and restored.reason == "We have two hosts."
    assert keyed.confidence is None
    assert not any(each.unreviewed for each in changes)


def test_each_filter_narrows_the_changes(memory, literal_judge, clock):
    memory.remember_many([{"text": each, "subject": "ci"} for each in (ALDER, BIRCH)])
    clock.advance(days=7)
    monday = clock.now
    memory.update_policy(judge_retires=False)
    memory.remember_many([TEA, COFFEE])
    set_levels(memory, [1, 2], subject="ci")

    def texts(**filters):
        return [each.text for each in memory.changes(**filters)]

    assert texts() == [ALDER, TEA, "Level 1"]
    assert texts(since=monday) == [TEA, "Level 1"]
    assert texts(until=monday) == [ALDER]
    assert texts(subject="ci") == [ALDER, "Level 1"]
    assert texts(subject="") == texts(actions="dispute") == [TEA]
    assert texts(min_confidence=0.9) == texts(unreviewed=True) == [ALDER, TEA]
    assert texts(max_confidence=0.9) == []
    assert texts(made_by="caller", actions=["retire", "merge"]) == ["Level 1"]
    assert texts(cursor=next(memory.changes()).cursor) == [TEA, "Level 1"]


@pytest.mark.parametrize(
    "bad",
    [
        {"actions": "suppress"},
        {"made_by": "nobody"},
        {"max_confidence": 90},
        {"since": "last week"},
        {"cursor": "evt_1"},
        {"cursor": "999", "follow": True},
        {"until": "2026-01-01", "follow": True},
    ],
)
def test_a_bad_filter_or_cursor_is_refused(memory, bad):
    with pytest.raises(errors.InvalidArgumentError):
        next(memory.changes(**bad))


def test_pages_skip_and_repeat_nothing(memory, monkeypatch):
    set_levels(memory, range(131))
    expected = [f"Level {n}" for n in range(130)]
    assert [each.text for each in memory.changes()] == expected
    monkeypatch.setattr(review, "REACH", 70)
    assert [each.text for each in memory.changes()] == expected


def test_bulky_changes_fit_a_default_client(memory, service):
    set_levels(memory, [f"{n}{' ' * 60_000}." for n in range(40)])
    request, sizes = pb.ListChangesRequest(namespace=memory.namespace), []
    with grpc.insecure_channel(service.address) as channel:
        while not sizes or request.page_token:
            key = [("authorization", f"Bearer {service.api_key}")]
            page = ReviewServiceStub(channel).ListChanges(request, metadata=key)
            sizes.append(len(page.changes))
            request.page_token = page.next_page_token
    assert len(sizes) > 1 and sum(sizes) == 39


def test_a_follower_resumes_by_itself_and_on_any_replica(
    memory, connect, make_settings, unused_address, monkeypatch
):
    monkeypatch.setattr(serving, "GRACE_SECONDS", 0)
    settings = make_settings(address=unused_address)
    set_levels(memory, range(3))
    with running_service(settings) as replica:
        following = connect(memory.namespace, to=replica).changes(follow=True)
        seen = [next(following)]
    set_levels(memory, range(3, 5))
    with running_service(settings):
        seen += islice(following, 3)
        set_levels(memory, range(5, 8))
        seen.append(next(following))
        following.close()
    seen += islice(memory.changes(cursor=seen[-1].cursor, follow=True), 2)

    assert seen == list(memory.changes())
    assert len(seen) == 7


def test_a_follower_of_a_service_that_never_answered_gives_up(unused_address):
    with Client(address=unused_address) as client, pytest.raises(errors.UnavailableError):
        next(client.changes(follow=True))


def test_an_asynchronous_follower_outlasts_its_timeout_and_an_erasure(memory, service):
    async def follow():
        options = {"address": service.address, "api_key": service.api_key, "timeout": 0.5}
        async with AsyncClient(memory.namespace, **options) as client:
            following = client.changes(follow=True)
            first = await anext(following)
            memory.erase_namespace()
            await asyncio.sleep(0.6)
            set_levels(memory, [3, 4])
            second = await anext(following)
            await following.aclose()
            return first.text, second.text

    set_levels(memory, [1, 2])
    assert asyncio.run(follow()) == ("Level 1", "Level 3")


def test_erasure_takes_a_note_out_of_the_changes_and_their_reasons(memory, literal_judge):
    memory.remember_many([ALDER, BIRCH])
    memory.update_policy(judge_retires=False)
    tea, coffee = (each.memory.id for each in memory.remember_many([TEA, COFFEE]))
    [retirement] = memory.changes(actions="retire")
    memory.review(retirement.id, "right", reason="Yes, birch took over.")
    memory.keep_both(tea, coffee, reason="Some take coffee.")
    memory.erase(retirement.other_id)
    memory.erase(coffee)

    left = json.dumps([repr(list(memory.changes())), *map(str, memory.export())])
    assert "alder" in left and "birch" not in left and "coffee" not in left
    assert not list(memory.changes(unreviewed=True))


def test_disputes_have_both_sides_and_end_with_either(memory, literal_judge, clock, service):
    memory.update_policy(judge_retires=False)
    memory.remember_many([{"text": each, "subject": "ci"} for each in (ALDER, BIRCH)])
    memory.remember_many([TEA, {"text": COFFEE, "expires_at": clock.now + timedelta(hours=1)}])

    hosts, drinks = memory.disputes()
    assert (hosts.older.text, hosts.newer.text, hosts.confidence) == (ALDER, BIRCH, 0.99)
    assert "may only dispute" in hosts.reason
    assert [each.older.id for each in memory.disputes(subject="")] == [drinks.older.id]
    with grpc.insecure_channel(service.address) as channel:
        request, key = (
            pb.ListDisputesRequest(namespace=memory.namespace, page_size=1),
            [("authorization", f"Bearer {service.api_key}")],
        )
        request.page_token = (
            ReviewServiceStub(channel).ListDisputes(request, metadata=key).next_page_token
        )
        last = ReviewServiceStub(channel).ListDisputes(request, metadata=key)
    assert ([each.older.text for each in last.disputes], last.next_page_token) == ([TEA], "")
    clock.advance(hours=2)
    assert [each.older.text for each in memory.disputes()] == [ALDER]


def test_subjects_are_listed_by_name_with_their_counts(memory, connect):
    names = [f"guest {n:03}" for n in range(105)]
    memory.remember_many([{"text": "Here.", "subject": each, "judge": False} for each in names])
    set_levels(memory, [1, 2], subject="Ana")
    set_levels(memory, [1])
    connect().remember("Elsewhere.", subject="Bo", judge=False)

    ana, *guests = memory.subjects()
    assert (ana.name, ana.memories, ana.active) == ("Ana", 2, 1)
    assert [each.name for each in guests] == names
