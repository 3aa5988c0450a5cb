"""How text is split and stemmed for keyword search."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ebbtide_graph.words import LONGEST_WORD, terms, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It cost $12,450.50, not 7.", ["it", "cost", "12450.50", "not", "7"]),
        ("C, C# and C++17", ["c", "c#", "and", "c++", "17"]),
        ("İZMİR'de Straße, Łódź", ["izmir", "de", "strasse", "lodz"]),
        ("cafe\u0301 co\u00adoperate \uff21\uff22", ["cafe", "cooperate", "ab"]),
        ("किताब புத்தகம் йод", ["किताब", "புத்தகம்", "йод"]),
        ("GPUサーバ", ["gpu", "サー", "ーバ"]),
    ],
)
def test_words_are_split_and_folded(text, expected):
    assert words(text) == expected


@settings(derandomize=True, deadline=None, database=None)
@given(st.text())
def test_any_text_gives_terms_that_are_distinct_and_not_blank(text):
    found = terms(text)
    assert len(set(found)) == len(found) and all(each.strip() for each in found)


@pytest.mark.parametrize("unit", ["x", "7", "1.", "a\u0301\u0316", "\u0e01" + "\u0e48" * 500])
def test_an_endless_word_gives_short_terms(unit):
    found = terms(unit * (20_000 // len(unit)))
    assert found and max(map(len, found)) <= LONGEST_WORD
