"""Entities: what a note names, which names join, and that the graph follows every change."""

from datetime import UTC, datetime, timedelta

import pytest
from marked_notes import reading_of, teller, unmarked

from ebbtide import errors
from ebbtide.reading.claims import ClaimKind
from ebbtide_graph.entities.names import namings
from ebbtide_graph.records import Kind, Memory, Usage


def named(marked, kind=ClaimKind.STATE, memory_kind=Kind.JUDGED):
    now = datetime(2026, 1, 1, tzinfo=UTC)
    memory = Memory(
        id="m",
        namespace="n",
        sequence=1,
        kind=memory_kind,
        text=unmarked(marked),
        wording_id="o",
        reading=reading_of(marked, kind).stored,
        valid_from=now,
        last_observed_at=now,
        usage=Usage(stability=1, difficulty=1, reviewed_at=now),
    )
    return namings(memory)


def texts(memories):
    return [each.text for each in memories]


@pytest.fixture
def tell(memory, service, monkeypatch):
    return teller(memory, service, monkeypatch)


@pytest.fixture
def stored(cypher, memory):
    query = "MATCH (e:Entity {namespace: $name}) RETURN e.name AS name ORDER BY name"
    return lambda: [row["name"] for row in cypher(query, name=memory.namespace)]


@pytest.mark.parametrize(
    ("marked", "keys"),
    [
        ("[The Guardian] praised [Dr Zoë Marr's] play.", ["guardian", "zoe marr"]),
        ("[Mr Latham] married [Mrs Latham].", ["mr latham", "mrs latham"]),
        ("Moved OPS-12 from [db]-11 to web01.", ["ops-12", "db-11", "web01"]),
        ("Mail ana@example.org about dark_mode.", ["ana-example-org", "dark-mode"]),
        ("A well-known 3-day trip at 10am on the 2nd.", []),
        ("[Her mum] read [Our Mutual Friend].", ["our mutual friend"]),
    ],
)
def test_what_a_note_names(marked, keys):
    assert [each.key for each in named(marked)] == keys


def test_logs_and_turns_name_nothing():
    assert named("[alder] is up")
    assert not named("[alder] is up", ClaimKind.LOG)
    assert not named("[alder] is up", memory_kind=Kind.TURN)


@pytest.mark.parametrize(
    ("marked", "is_one_person"),
    [
        ("[My sister] [Ines] rang.", True),
        ("[My sister Ines] rang.", True),
        ("[My sister], [Ines], rang.", True),
        ("[Ines] is [my sister].", True),
        ("[My sister]'s name is [Ines].", True),
        ("[Tariq] is [my sister]'s ex.", False),
        ("[My sister] is [Catholic].", False),
        ("[My sister], [Ines] and I went.", False),
    ],
)
def test_when_a_note_gives_a_relatives_name(marked, is_one_person):
    assert [each.is_same for each in named(marked)] == [is_one_person] * 2


def test_an_entity_has_a_present_a_past_and_neighbours(memory, tell, clock, ebbtide):
    then = clock.now - timedelta(days=9)
    tell("[Brambleton] makes butter.", key="product", observed_at=then)
    tell("[Brambleton Dairy Ltd] makes cheese.", key="product")
    tell("[Brambleton] is closed for the fair.", observed_at=then, expires_at=then + timedelta(1))
    works, runs, _ = tell(
        "[Doreen Falkner] works at [Brambleton Dairy].",
        "[Doreen] runs the shop of [Brambleton] in [York].",
        "[Doreen] rides a bike.",
    )

    found = memory.entity("brambleton dairy")

    assert [found.name, *found.other_names] == [
        "Brambleton Dairy Ltd",
        "Brambleton Dairy",
        "Brambleton",
    ]
    assert [each.id for each in found.current[:2]] == [runs, works]
    assert texts(found.current[2:]) == ["Brambleton Dairy Ltd makes cheese."]
    assert texts(found.former) == ["Brambleton makes butter.", "Brambleton is closed for the fair."]
    assert [(each.name, set(each.memory_ids)) for each in found.neighbours] == [
        ("Doreen Falkner", {works, runs}),
        ("York", {runs}),
    ]
    assert not found.cut and not memory.check().violations
    latest = memory.entity("Brambleton", limit=1)
    assert [each.id for each in latest.current] == [runs] and latest.cut
    shown = ebbtide("entity", "Brambleton").out
    assert "until" in shown and "Named with: Doreen Falkner; York" in shown


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Marlow", "Marlowe"),
        ("db-1", "db-11"),
        ("York", "New York"),
        ("Apollo", "Apollo 11"),
        ("Doreen", "Doreen's Café"),
        ("Bank", "Bank of England"),
        ("Tom Reed", "Tom Reed Jr"),
    ],
)
def test_look_alikes_stay_apart(memory, tell, one, other):
    ids = tell(f"Ask about [{one}] first.", f"Leave [{other}] for last.")

    assert [[x.id for x in memory.entity(name).current] for name in (one, other)] == [
        ids[:1],
        ids[1:],
    ]


def test_a_short_form_joins_only_while_it_can_mean_nothing_else(memory, tell):
    short, _ = tell("[Doreen] has the keys.", "[Doreen Falkner] lives next door.", subject="ana")
    assert len(memory.entity("Doreen Falkner").current) == 2

    [second] = tell("[Doreen Pike] teaches piano.", subject="bo")

    assert len(memory.entity("Doreen Falkner").current) == 1
    unclear = memory.entity("Doreen")
    assert [each.id for each in unclear.current] == [short]
    assert unclear.namesakes == ["Doreen Falkner", "Doreen Pike"]
    assert len(memory.entity("Doreen", subject="ana").current) == 2
    memory.erase(second)
    assert len(memory.entity("Doreen").current) == 2


def test_two_names_in_one_claim_are_two_things(memory, tell):
    tell("[Solvex] is in Bergen.", "[Solvex Marine] builds boats.")
    tell("[Solvex] spun off [Solvex Marine].")

    assert "Solvex is in Bergen." not in texts(memory.entity("Solvex Marine").current)


def test_my_sister_is_her_speakers_and_joins_her_name(memory, tell):
    tell("[My sister] lives in [Graz].", "[My sister] [Ines] rang.", source="ana")
    tell("[Ines Marr] is a vet.")
    assert memory.entity("my sister").name == "Ines Marr"
    tell("[My sister] lives in [Oslo].", source="bo")
    tell("[My sister] lives in [Lima].", source="ana", subject="novel")

    anas = memory.entity("my sister", source="ana")

    assert texts(anas.current) == [
        "Ines Marr is a vet.",
        "My sister Ines rang.",
        "My sister lives in Graz.",
    ]
    assert texts(memory.entity("Ines Marr").current) == texts(anas.current)
    assert texts(memory.entity("my sister", source="bo").current) == ["My sister lives in Oslo."]
    assert texts(memory.entity("my sister", subject="novel").current) == [
        "My sister lives in Lima."
    ]
    with pytest.raises(errors.InvalidArgumentError, match="subject or source"):
        memory.entity("my sister")

    tell("[My sister] [Marta] sings.", source="ana")

    assert memory.entity("my sister", source="ana").namesakes == ["Ines", "Marta"]
    assert "My sister lives in Graz." not in texts(memory.entity("Ines").current)


def test_a_known_name_is_found_where_the_reader_missed_it(memory, tell):
    tell("[Bill] is a plumber.", "bill came round", "Lent Bill a saw.", "Paid the gas bill.")

    assert texts(memory.entity("Bill").current) == [
        "Lent Bill a saw.",
        "bill came round",
        "Bill is a plumber.",
    ]


def test_an_entity_goes_with_the_last_note_that_names_it(memory, tell, stored):
    titled, plain = tell("[Dr Zoë Marr] moved to [Graz].", "[Zoe Marr] rang.")
    tell("[Oslo] is cold.", subject="bo")

    memory.erase(titled)
    assert stored() == ["Oslo", "Zoe Marr"]
    memory.erase(plain)
    assert stored() == ["Oslo"]
    with pytest.raises(errors.NotFoundError):
        memory.entity("Zoe Marr")
    assert not memory.check().violations
    memory.erase_namespace()
    assert stored() == []


def test_entities_follow_corrections_and_an_export(memory, tell, connect):
    [wrong] = tell("[Ines] works at [Acme].")
    memory.retract(wrong)
    assert [x.id for x in memory.entity("Acme").former] == [wrong]
    memory.restore(wrong)
    copy = connect()

    with pytest.raises(errors.NotFoundError):
        copy.entity("Acme")
    copy.import_export(memory.export())

    for client in (memory, copy):
        found = client.entity("Acme")
        assert texts(found.current) == ["Ines works at Acme."]
        assert [each.name for each in found.neighbours] == ["Ines"]
        assert not client.check().violations


@pytest.mark.parametrize("name", ["", " ", "?!", "x" * 2000])
def test_a_name_that_is_none_is_refused(memory, name):
    with pytest.raises(errors.InvalidArgumentError, match="name"):
        memory.entity(name)


def test_a_name_is_never_syntax(memory, tell):
    name = 'a* OR "b" (c++) \\'
    [told] = tell(f"Run [{name}] daily.")

    assert [each.id for each in memory.entity(name).current] == [told]
