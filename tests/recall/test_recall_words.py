"""Keyword search through the service: scripts, identifiers, names, and other namespaces."""

import tarfile
from pathlib import Path

import pytest

from ebbtide.api.embedded import running_service
from ebbtide.settings import Neo4jSettings
from ebbtide_graph.migrations.format_2 import passage_terms
from ebbtide_graph.recall.keywords import lucene_query
from ebbtide_graph.words import terms

# A question, the note that shares a word with it, and a lookalike that does not.
SHARED_WORDS = [
    ("$12,450?", "Asta paid $12,450.", "Borg paid $450."),
    ("8300", "The van cost 8,300 euros.", "The cart cost 300 euros."),
    ("purge stale baskets", "purge_stale_baskets runs nightly.", "purgatory_job runs nightly."),
    ("rotate_signing_keys", "We rotate signing keys yearly.", "We rotor blades yearly."),
    ("fetch invoice", "Call fetchInvoiceTotal first.", "Call fetcherino first."),
    ("C#", "The kiosk is written in C#.", "The kiosk is written in C++."),
    ("C++", "The kiosk is written in C++.", "The kiosk is written in C#."),
    ("creme brulee", "Dessert was crème brûlée.", "Dessert was cream."),
    ("izmir", "İzmir'de oturuyorum.", "Ankara'da oturuyorum."),
    ("İZMİR", "The depot is in Izmir.", "The depot is in Bursa."),
    ("서울은", "서울에서 일합니다.", "부산에서 일합니다."),
    ("집은", "집에 갑니다.", "학교에 갑니다."),
    ("книга", "Полка набита книгами.", "Полка набита чашками."),
    ("กาแฟ", "ฉันชอบกาแฟมาก", "ฉันชอบน้ำส้ม"),
    ("サーバー", "メールサーバーを再起動した", "プリンタを再起動した"),
    ("किताब", "किताबें मेज़ पर हैं", "कुत्ता मेज़ पर है"),
    ("சென்னை", "நான் சென்னையில் வசிக்கிறேன்", "நான் மதுரையில் வசிக்கிறேன்"),
]


def store(memory, texts, **fields):
    rows = [{"text": each, "judge": False, **fields} for each in texts]
    return [result.memory.id for result in memory.remember_many(rows)]


def with_part(memory, question, part):
    hits = memory.recall(question, peek=True)
    return [hit.memory.text for hit in hits if hit.why.parts.get(part)]


@pytest.mark.parametrize(("question", "wanted", "lookalike"), SHARED_WORDS)
def test_a_question_and_a_note_are_split_alike(memory, question, wanted, lookalike):
    store(memory, [wanted, lookalike])
    assert with_part(memory, question, "keywords") == [wanted]
    assert memory.recall(question, 1)[0].memory.text == wanted


def test_part_of_a_figure_is_no_identifier(memory):
    store(memory, ["Asta paid $12,450.", "Borg paid $450.", "Cleo paid $12."])
    assert with_part(memory, "Who paid $12,450?", "identifiers") == ["Asta paid $12,450."]
    assert with_part(memory, "Who paid $450?", "identifiers") == ["Borg paid $450."]


def test_only_a_name_boosts_a_speaker(memory):
    store(memory, [f"{name}: The shop opens at nine." for name in ("Tim", "Bill", "Will")])
    for question in ("What time?", "who does billing", "Who paid the bill?", "Will it open?"):
        assert with_part(memory, question, "speaker") == [], question
    for question, name in {"Bill's shop?": "Bill", "ask tim": "Tim", "And Will?": "Will"}.items():
        assert with_part(memory, question, "speaker") == [f"{name}: The shop opens at nine."]


def test_what_another_namespace_writes_changes_no_score(connect):
    ours, theirs = connect(), connect()
    store(ours, ["The merger closes soon.", "Lawyers read the merger.", "The canteen has soup."])

    def scores():
        hits = ours.recall("merger canteen", peek=True)
        return {hit.memory.text: hit.score for hit in hits}

    before = scores()
    store(theirs, [f"Canteen menu {n} lists bread, " + "and more " * 20 for n in range(60)])
    assert list(scores()) == list(before)
    assert scores() == pytest.approx(before, abs=1e-4)


def test_an_erased_note_leaves_no_term_in_the_index(memory, cypher):
    text = "Quillon_vault opens with 서울."
    [erased, _] = store(memory, [text, "The kettle is new."])
    query = lucene_query(dict.fromkeys(terms(text), 1), memory.namespace)
    search = "CALL db.index.fulltext.queryNodes('passage_terms', $q) YIELD node RETURN node.text"
    assert cypher(search, q=query) == [{"node.text": text}]
    memory.erase(erased)
    assert cypher(search, q=query) == []


def test_a_store_of_format_1_is_indexed_again_from_where_it_stopped(
    make_settings, connect, monkeypatch
):
    settings = make_settings(neo4j=Neo4jSettings())
    with tarfile.open(
        Path(__file__).parents[1] / "fixtures" / "format-1" / "store.tar.xz"
    ) as archive:
        archive.extractall(settings.home, filter="data")
    index, indexed = passage_terms.indexed_properties, []

    def stop_at_the_third(text, *scope):
        indexed.append(text)
        if len(indexed) == 3:
            raise RuntimeError("cut short")
        return index(text, *scope)

    monkeypatch.setattr(passage_terms, "MEMORIES_PER_PAGE", 1)
    monkeypatch.setattr(passage_terms, "indexed_properties", stop_at_the_third)
    with pytest.raises(RuntimeError, match="cut short"), running_service(settings):
        pass
    with running_service(settings) as service:
        memory = connect("fixture", to=service)
        stored = list(memory.list(states=["active", "retired", "compressed"]))
        assert len(stored) > 3 and indexed.count(indexed[0]) == 1
        for each in stored:
            hits = memory.recall(each.text, 50, states=[each.state], subject=each.subject)
            assert any(hit.memory.id == each.id and hit.why.parts["keywords"] for hit in hits)
