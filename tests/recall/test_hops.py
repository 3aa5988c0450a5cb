"""Questions that only several beliefs answer together."""

from datetime import timedelta

import pytest
from marked_notes import teller

from ebbtide.recall import hops
from ebbtide_graph.statements import statement

QUESTION = "Which river runs through the home town of the founder of the maker of the Tern kettle?"
CHAIN = (
    "The [Tern] kettle is made by [Halvard Works].",
    "[Halvard Works] was started by [Oda Lindqvist].",
    "[Oda] grew up in [Brenna].",
    "[Brenna] lies on the [Skell].",
)
END = "Brenna lies on the Skell."
# They are nearer to the question than the chain's last links are.
NEAR_MISSES = [
    f"The river [{river}] runs through the town of [{town}]."
    for river, town in zip(
        ["Aule", "Bride", "Corve", "Dane", "Erme", "Frome", "Greta", "Hodder", "Isla", "Jed"],
        ["Kelm", "Lunde", "Moss", "Nairn", "Orm", "Pell", "Quarn", "Rusk", "Sarn", "Ulva"],
        strict=True,
    )
]


@pytest.fixture
def tell(memory, service, monkeypatch):
    return teller(memory, service, monkeypatch)


def texts(hits):
    return [each.memory.text for each in hits]


def test_a_path_of_four_beliefs_is_found_and_shown(memory, tell):
    ids = tell(*CHAIN)
    tell(*NEAR_MISSES)

    hits = {each.memory.id: each for each in memory.recall(QUESTION)}

    assert set(ids) <= set(hits)
    end = hits[ids[-1]]
    assert "Tern → Halvard Works → Oda → Brenna" in end.why.summary
    assert sum(end.why.parts.values()) == pytest.approx(end.score)
    assert END not in texts(memory.recall(QUESTION, states=["active"]))


def test_a_path_starts_from_the_best_match_and_is_given_in_a_brief(memory, tell):
    tell("Left my spare key with [Doreen].", "[Doreen Falkner] is on 0161 555 0199.")
    tell(*(f"The phone number of the {x} is in the drawer." for x in ("bank", "vet", "school")))

    brief = memory.brief("What is the phone number of the person with my spare key?")

    assert "spare key with Doreen" in brief.text and "0161 555 0199" in brief.text


def test_a_path_keeps_to_what_held_at_the_time(memory, tell, clock):
    then, question = clock.now - timedelta(days=60), "What does my sister's employer make?"
    tell("[Norcott] makes pumps.", "[Bluebell] makes sails.", observed_at=then)
    tell("[My sister] works at [Norcott].", key="job", observed_at=then)
    tell("[My sister] works at [Bluebell].", key="job")

    def reached(**when):
        return texts(x for x in memory.recall(question, **when) if "path to it" in x.why.summary)

    assert reached() == ["Bluebell makes sails."]
    assert reached(as_of=then + timedelta(days=1)) == ["Norcott makes pumps."]


@pytest.mark.parametrize(
    ("inside", "asked"),
    [
        ({"subject": "ana"}, {"subject": "ana"}),
        ({"metadata": {"team": "ops"}}, {"where": {"team": "ops"}}),
    ],
)
def test_no_link_of_a_path_lies_outside_the_filter(memory, tell, inside, asked):
    tell(CHAIN[0], *CHAIN[2:], *NEAR_MISSES, **inside)
    tell(CHAIN[1])
    assert END in texts(memory.recall(QUESTION))

    assert END not in texts(memory.recall(QUESTION, **asked))

    tell(CHAIN[1], **inside)
    assert END in texts(memory.recall(QUESTION, **asked))


def test_a_question_that_one_belief_answers_takes_no_walk(memory, tell, monkeypatch):
    tell(*CHAIN)
    monkeypatch.setattr(hops, "look_up", None)

    assert texts(memory.recall("Who started Halvard Works?"))[0].startswith("Halvard Works was")


def test_a_busy_name_costs_no_more_than_another(memory, tell, service, monkeypatch):
    """Counts the database's reads in the statements of a walk."""
    database, sent = service.context.store.database, []
    read = database.read

    async def recording(name, /, **parameters):
        if name.startswith("entities/"):
            sent.append((name, parameters))
        return await read(name, **parameters)

    async def profiled(name, parameters):
        async with database.driver.session(database=database.name) as session:
            result = await session.run(f"PROFILE {statement(name)}", parameters)
            return reads((await result.consume()).profile)

    def reads(plan):
        return plan.get("dbHits", 0) + sum(map(reads, plan.get("children", ())))

    def cost_after(numbers):
        tell(*(f"[Larkway] took crate {n} to [Halvard Works]." for n in numbers))
        sent.clear()
        assert END in texts(memory.recall(QUESTION))
        return sum(service.run(profiled(*each)) for each in sent)

    tell(*CHAIN, *NEAR_MISSES)
    monkeypatch.setattr(database, "read", recording)

    few, many = cost_after(range(40)), cost_after(range(40, 400))

    assert many < 1.1 * few


def test_the_readers_own_names_make_a_path(memory):
    memory.remember("My sister Ines works at Brambleton Dairy.")
    memory.remember("Brambleton makes blue cheese.")

    dairy = memory.entity("Brambleton")
    hits = memory.recall("What does my sister's employer make?")

    assert (dairy.name, len(dairy.current)) == ("Brambleton Dairy", 2)
    assert [each.name for each in dairy.neighbours] == ["Ines"]
    assert any("runs through" in x.why.summary and "cheese" in x.memory.text for x in hits)
