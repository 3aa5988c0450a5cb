"""The sweep finds conflicts that a write had no room to judge, and mends chains."""


def test_rivals_beyond_a_writes_shortlist_are_retired_by_upkeep(memory):
    # Or these restores would teach the namespace to retire less.
    memory.update_policy(self_tuning=False)
    hosts = ["alder", "birch", "cedar", "hazel", "larch", "maple"]
    for host in hosts:
        for wrongly_retired in memory.remember(f"The build host is {host}.").retired:
            memory.restore(wrongly_retired.id)
    for each in memory.list():
        # Fresh evidence ends the protection that a restored memory has.
        memory.remember(each.text)

    rowan = memory.remember("The build host is rowan.")
    assert 0 < len(rowan.retired) < len(hosts)
    memory.maintain()

    assert [each.text for each in memory.list()] == ["The build host is rowan."]
    assert len(memory.history(rowan.memory.id)) == len(hosts) + 1


def test_upkeep_respects_a_restore(memory):
    alder = memory.remember("The build host is alder.").memory
    memory.remember("The build host is birch.")
    memory.restore(alder.id)
    memory.remember("The build host is alder.")
    memory.maintain()

    assert [each.disputed_by for each in memory.list()] == [[], []]


def test_a_chain_broken_by_hand_is_mended(memory, cypher):
    old = memory.remember("One", key="k").memory
    new = memory.remember("Two", key="k").memory
    cypher(
        "MATCH (m:Memory {id: $id})-[pointer:RETIRED_BY]->() DELETE pointer "
        "SET m.state = 'active', m.valid_to = null",
        id=old.id,
    )
    memory.maintain()

    assert [each.id for each in memory.list()] == [new.id]
    assert memory.get(old.id).retired_by == new.id
